package pluginv1

// SnapshotKey is the metadata of a Read after which the daemon deletes the
// records that it lacked.
const SnapshotKey = "reprise-snapshot"
