//go:build !linux

package madtap

import "github.com/madcap/madcap/pcaps"

func attach(Options) (ring, []string, error) { return nil, nil, pcaps.ErrUnsupported }
