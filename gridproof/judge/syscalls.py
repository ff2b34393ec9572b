"""The system calls that the sandbox refuses, as the seccomp filter that bubblewrap loads."""

import errno
import struct

#: The machines that the filter knows, with their AUDIT_ARCH codes.
MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# Each call has a number for each of the machines above.
_REFUSED = {
    # Processes are measured and killed by session and group, so none may leave them.
    "setsid": (112, 157),
    "setpgid": (109, 154),
    # These hold memory that no process is charged for.
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "mq_open": (240, 180),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    # These reach beyond the namespaces, or into parts of the kernel that no solution needs.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "ptrace": (101, 117),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "io_uring_setup": (425, 425),
}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER_OFFSET, _MACHINE_OFFSET = 0, 4
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM
_FIRST_X32_NUMBER = 0x40000000


def seccomp_filter(machine: str) -> bytes:
    """An instruction is an operation, how many to skip if true and if false, and an operand."""
    column = list(MACHINES).index(machine)
    refuse = (_RETURN, 0, 0, _REFUSE)
    # The 32-bit interfaces number their calls differently, so they are refused altogether.
    program = [(_LOAD, 0, 0, _MACHINE_OFFSET), (_IF_EQUAL, 1, 0, MACHINES[machine]), refuse]
    program += [(_LOAD, 0, 0, _NUMBER_OFFSET), (_IF_AT_LEAST, 0, 1, _FIRST_X32_NUMBER), refuse]
    for numbers in _REFUSED.values():
        program += [(_IF_EQUAL, 0, 1, numbers[column]), refuse]
    program.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in program)
