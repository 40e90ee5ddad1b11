// The requests of terminals. These termios structs are the kernel's, and shorter than libc's.
#pragma once

#include <asm/ioctls.h>
#include <asm/termios.h>
#include <linux/serial.h>

#include "syscalls/notation.h"
#include "syscalls/x86_64/ioctl.h"

namespace drec::rows {

// Those that may block wait for the output to drain.
inline constexpr Row kTerminalIoctlRows[] = {
    ioctl_writes<termios>(TCGETS),
    ioctl_reads<termios>(TCSETS),
    ioctl_reads<termios>(TCSETSW, Blocks::kMaybe),
    ioctl_reads<termios>(TCSETSF, Blocks::kMaybe),
    ioctl_writes<termios2>(TCGETS2),
    ioctl_reads<termios2>(TCSETS2),
    ioctl_reads<termios2>(TCSETSW2, Blocks::kMaybe),
    ioctl_reads<termios2>(TCSETSF2, Blocks::kMaybe),
    ioctl_writes<termio>(TCGETA),
    ioctl_reads<termio>(TCSETA),
    ioctl_reads<termio>(TCSETAW, Blocks::kMaybe),
    ioctl_reads<termio>(TCSETAF, Blocks::kMaybe),
    ioctl_writes<termios>(TIOCGLCKTRMIOS),
    ioctl_reads<termios>(TIOCSLCKTRMIOS),
    ioctl_writes<winsize>(TIOCGWINSZ),
    ioctl_reads<winsize>(TIOCSWINSZ),
    ioctl_writes<int>(TIOCGETD),
    ioctl_reads<int>(TIOCSETD, Blocks::kMaybe),

    ioctl_with_int(TCSBRK, Blocks::kMaybe),
    ioctl_with_int(TCSBRKP, Blocks::kMaybe),
    ioctl_without_operand(TIOCSBRK, Blocks::kMaybe),
    ioctl_without_operand(TIOCCBRK),
    ioctl_with_int(TCXONC),
    ioctl_with_int(TCFLSH),
    ioctl_writes<int>(TIOCOUTQ),
    ioctl_reads<char>(TIOCSTI),

    // Sessions.
    ioctl_with_int(TIOCSCTTY),
    ioctl_without_operand(TIOCNOTTY),
    ioctl_writes<int>(TIOCGPGRP),
    ioctl_reads<int>(TIOCSPGRP),
    ioctl_writes<int>(TIOCGSID),
    ioctl_without_operand(TIOCEXCL),
    ioctl_without_operand(TIOCNXCL),
    ioctl_writes<int>(TIOCGEXCL),
    ioctl_without_operand(TIOCCONS),
    ioctl_without_operand(TIOCVHANGUP),
    ioctl_writes<int>(TIOCGDEV),

    // Pseudoterminals.
    ioctl_writes<int>(TIOCGPTN),
    ioctl_with_int(TIOCGPTPEER),
    ioctl_writes<int>(TIOCGPTLCK),
    ioctl_reads<int>(TIOCSPTLCK),
    ioctl_writes<int>(TIOCGPKT),
    ioctl_reads<int>(TIOCPKT),
    ioctl_with_int(TIOCSIG),

    // Serial lines.
    ioctl_writes<int>(TIOCMGET),
    ioctl_reads<int>(TIOCMSET),
    ioctl_reads<int>(TIOCMBIS),
    ioctl_reads<int>(TIOCMBIC),
    ioctl_with_int(TIOCMIWAIT, Blocks::kAlways),
    ioctl_writes<int>(TIOCGSOFTCAR),
    ioctl_reads<int>(TIOCSSOFTCAR),
    ioctl_writes<int>(TIOCSERGETLSR),
    ioctl_writes<serial_struct>(TIOCGSERIAL),
    ioctl_reads<serial_struct>(TIOCSSERIAL),
    ioctl_writes<serial_icounter_struct>(TIOCGICOUNT),
};

}  // namespace drec::rows
