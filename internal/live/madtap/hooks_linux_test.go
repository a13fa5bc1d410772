package madtap

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
)

// These tests only parse the objects.

func TestObjects(t *testing.T) {
	readers := []asm.BuiltinFunc{
		asm.FnProbeReadKernel, asm.FnProbeReadKernelStr, asm.FnKtimeGetNs, asm.FnGetCurrentTask, asm.FnGetCurrentPidTgid,
		asm.FnMapLookupElem, asm.FnMapUpdateElem, asm.FnMapDeleteElem, asm.FnRingbufReserve, asm.FnRingbufSubmit,
	}
	for _, object := range [][]byte{littleEndianObject, bigEndianObject} {
		spec, err := ebpf.LoadCollectionSpecFromReader(bytes.NewReader(object))
		if err != nil {
			t.Fatal(err)
		}
		if len(spec.Programs) != len(hooks) {
			t.Errorf("%d programs and %d hooks", len(spec.Programs), len(hooks))
		}
		for _, h := range hooks {
			program := spec.Programs[h.program]
			if program.License != "Dual MIT/GPL" {
				t.Errorf("%s has the licence %q", h.program, program.License)
			}
			var size int64
			for _, i := range program.Instructions {
				if i.OpCode == asm.Mov.Op(asm.ImmSource) && i.Dst == asm.R2 {
					size = i.Constant
				}
				if !i.IsBuiltinCall() {
					continue
				}
				if called := asm.BuiltinFunc(i.Constant); !slices.Contains(readers, called) {
					t.Errorf("%s calls %v, which may change the kernel", h.program, called)
				} else if called == asm.FnRingbufReserve && size != int64(recordLen) {
					t.Errorf("%s makes records of %d bytes, not %d", h.program, size, recordLen)
				}
			}
		}
	}
}

func TestAMissingHookIsNamed(t *testing.T) {
	spec, err := readObject()
	if err != nil {
		t.Fatal(err)
	}
	without := func(missing string) func(string) (io.Closer, error) {
		return func(program string) (io.Closer, error) {
			if program == missing {
				return nil, os.ErrNotExist
			}
			return io.NopCloser(nil), nil
		}
	}
	links, skipped, err := attachAll(spec, without("send_done"))
	if err != nil || len(links) != len(hooks)-1 || !slices.Equal(skipped, []string{"sends that fail (no hook at ib_mad_send_done_handler)"}) {
		t.Errorf("without an optional hook: %d links, %q, %v", len(links), skipped, err)
	}
	if _, _, err := attachAll(spec, without("send")); !errors.Is(err, ErrNoHook) || !strings.Contains(err.Error(), "at ib_mad_ib_send_mad") {
		t.Errorf("without a required hook: %v", err)
	}
}
