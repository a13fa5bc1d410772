package rc

// DataBytes is how much of a data packet's payload the tracker reads: an RETH at most.
const DataBytes = 16
