package store

import (
	"errors"

	"golang.org/x/sys/unix"
)

const zfsMagic = 0x2fc12fc1

// hasWriter asks for a read lease, which Linux refuses while the file is open
// for writing. Only the file's owner, or a process with CAP_LEASE, gets an answer.
func hasWriter(name string) bool {
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd) // which ends the lease
	var system unix.Statfs_t
	_ = unix.Fstatfs(fd, &system) // a failure leaves the type unknown
	// Network file systems refuse leases for other reasons too.
	switch system.Type {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic:
		_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	}
	return errors.Is(err, unix.EAGAIN)
}
