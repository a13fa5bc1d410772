package fabric

// DataBytes is how much of a data packet's payload the subnet reads: IPoIB's IPv6 neighbour message at most.
const DataBytes = 128
