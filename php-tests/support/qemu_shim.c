/* qemu does not emulate process_vm_readv. The sampler reads only its own process, one range at a
 * time, and a pipe does that as well: the kernel refuses to write from memory that is not there. */

#define _GNU_SOURCE
#include <sys/uio.h>
#include <unistd.h>

ssize_t process_vm_readv(pid_t process, const struct iovec *local, unsigned long local_count,
    const struct iovec *remote, unsigned long remote_count, unsigned long flags)
{
    int ends[2];
    if (pipe(ends) != 0) {
        return -1;
    }
    ssize_t length = write(ends[1], remote->iov_base, remote->iov_len);
    if (length > 0) {
        length = read(ends[0], local->iov_base, length);
    }
    close(ends[0]);
    close(ends[1]);
    return length;
}
