#include "host/interface.h"

#include "base/text.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

bool interface_ask(const char *interface, unsigned long command, struct ifreq *request)
{
    text_copy(request->ifr_name, sizeof(request->ifr_name), interface);
    int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return false;
    int failure = ioctl(descriptor, command, request) == 0 ? 0 : errno;
    close(descriptor);
    errno = failure;
    return !failure;
}

bool interface_has_flags(const char *interface, int flags)
{
    struct ifreq request = {0};
    return interface_ask(interface, SIOCGIFFLAGS, &request) && (request.ifr_flags & flags) == flags;
}
