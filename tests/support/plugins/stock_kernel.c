/* For LD_PRELOAD: the kernel as an ordinary user finds it, whatever this machine's settings, which no
 * namespace can change. With DVE_TEST_IGNORE_RUNS it also ignores UDP_SEGMENT, as kernels before 4.18 do. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static const int STOCK_MAX = 212992; /* net.core.rmem_max and wmem_max */

__attribute__((visibility("default"))) int setsockopt(int fd, int level, int optname, const void *optval,
                                                      socklen_t optlen)
{
    if (level == SOL_SOCKET && (optname == SO_RCVBUFFORCE || optname == SO_SNDBUFFORCE)) {
        errno = EPERM;
        return -1;
    }
    if (level == SOL_SOCKET && (optname == SO_RCVBUF || optname == SO_SNDBUF) &&
        *(const int *)optval > STOCK_MAX)
        optval = &STOCK_MAX;
    return (int)syscall(SYS_setsockopt, fd, level, optname, optval, optlen);
}

__attribute__((visibility("default"))) int sendmmsg(int fd, struct mmsghdr *vmessages, unsigned vlen,
                                                    int flags)
{
    for (unsigned i = 0; getenv("DVE_TEST_IGNORE_RUNS") && i < vlen; i++) {
        struct msghdr *header = &vmessages[i].msg_hdr;
        for (struct cmsghdr *control = CMSG_FIRSTHDR(header); control; control = CMSG_NXTHDR(header, control))
            if (control->cmsg_level == SOL_UDP)
                control->cmsg_level = IPPROTO_TCP; /* a level that UDP passes over */
    }
    return (int)syscall(SYS_sendmmsg, fd, vmessages, vlen, flags);
}
