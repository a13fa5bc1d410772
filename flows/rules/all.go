package rules

var all = []*Rule{
	rmppBeyondWindow, rmppBadFirst, rmppBadSegment, rmppBadAck, rmppBadLength, rmppBadHeader, rmppConflict,
	rmppWindowShrank, rmppGap, rmppRetransmit, rmppAborted, rmppIncomplete, rmppAckStorm,
	cmRejected, cmRejectLoop, cmStaleConnection, cmRetransmit, cmUnanswered, cmSlow, cmBadSequence, cmRace, cmMismatch, cmClosedEarly,
	cmReconnectLoop, rcRetries, rcLoss, pathMTU, ulpRefused,
	roceMismatch, roceNAT, macStale, neighbourUnanswered, ipDuplicate,
	madUnanswered, madRetry, madStatus, madMalformed, peerSilent, localPortLost, saOverload, saStalled, smAbsent,
	lidChanged, lidStale, lidReused, lidDuplicate, guidDuplicate, smChanged, smConflict, linkChanged, trapReported, badRecord,
	portErrors, portCongested, linkDegraded, switchLost, routeBroken, routesChanged, partitionDenied, keyMismatch, sweepSlow,
	badICRC, lostInTransit,
	captureDamaged, captureOverlap, captureClock, captureGap, captureOneSided, captureDuplicates, captureTruncated, captureNoMADs, limitReached,
}
