// Package decode reads and writes InfiniBand and RoCE packets. It keeps no state between packets.
//
// Every header, message and record is a gopacket layer. Importing the package registers them, so
// gopacket.NewPacket on a RoCE or ibdump frame yields BTH, MAD and CM layers. [Packet] is the
// allocation-free way from a captured frame to the same layers.
//
// A layer that the snap length cut keeps the fields that survive, has zero in the others, and
// returns [ErrTruncated]. Byte slices in a decoded layer point into the input.
//
// [AttributeOf] decodes the attribute of any MAD. [Fields] lists the fields of any layer with their
// types and places, and [Rewrite] edits a MAD by them. A decoded layer serializes to the bytes that it
// came from, reserved ones included, so those must still be there.
package decode

//go:generate go run ./internal/genlayers
