"""The events of the simulated kernel, with the fields that Linux 6 gives them."""

from traceglass.demos._ring_buffer import EventType, Target

STATES = {"R": 0, "S": 1, "D": 2, "I": 0x80, "R+": 0x100}
FUNCTIONS = ("tracing_mark_write", "hrtimer_wakeup", "alloc_buffer", "free_buffer", "last_symbol")
ADDRESSES = {name: 0xFFFFFFFF81000000 + 0x400 * i for i, name in enumerate(FUNCTIONS)}

_WAKE = (
    "char comm[16]; int pid; int prio; int target_cpu",
    '"comm=%s pid=%d prio=%d target_cpu=%03d", REC->comm, REC->pid, REC->prio, REC->target_cpu',
)
_SOFTIRQ = (
    "unsigned int vec",
    '"vec=%u [action=%s]", REC->vec, '
    '__print_symbolic(REC->vec, { 1, "TIMER" }, { 3, "NET_RX" }, { 9, "RCU" })',
)
_VECTOR = ("int vector", '"vector=%d", REC->vector')
_POWER = ("u32 state; u32 cpu_id", '"state=%u cpu_id=%u", REC->state, REC->cpu_id')

_EVENTS = {
    "ftrace/print": ("unsigned long ip; char buf[]", '"%ps: %s", (void *)REC->ip, REC->buf'),
    "sched/sched_switch": (
        "char prev_comm[16]; int prev_pid; int prev_prio; long prev_state; "
        "char next_comm[16]; int next_pid; int next_prio",
        '"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s%s ==> next_comm=%s next_pid=%d '
        'next_prio=%d", REC->prev_comm, REC->prev_pid, REC->prev_prio, REC->prev_state & 0xff ? '
        '__print_flags(REC->prev_state & 0xff, "|", { 0x01, "S" }, { 0x02, "D" }, { 0x80, "I" }) '
        ': "R", REC->prev_state & 0x100 ? "+" : "", REC->next_comm, REC->next_pid, REC->next_prio',
    ),
    "sched/sched_waking": _WAKE,
    "sched/sched_wakeup": _WAKE,
    "task/task_rename": (
        "int pid; char oldcomm[16]; char newcomm[16]",
        '"pid=%d oldcomm=%s newcomm=%s", REC->pid, REC->oldcomm, REC->newcomm',
    ),
    "irq/irq_handler_entry": (
        "int irq; __data_loc char[] name",
        '"irq=%d name=%s", REC->irq, __get_str(name)',
    ),
    "irq/irq_handler_exit": (
        "int irq; int ret",
        '"irq=%d ret=%s", REC->irq, REC->ret ? "handled" : "unhandled"',
    ),
    "irq/softirq_entry": _SOFTIRQ,
    "irq/softirq_exit": _SOFTIRQ,
    "irq_vectors/local_timer_entry": _VECTOR,
    "irq_vectors/local_timer_exit": _VECTOR,
    "timer/hrtimer_expire_entry": (
        "void * hrtimer; s64 now; void * function",
        '"hrtimer=%p function=%ps now=%llu", REC->hrtimer, REC->function, REC->now',
    ),
    "power/cpu_idle": _POWER,
    "power/cpu_frequency": _POWER,
    "raw_syscalls/sys_enter": (
        "long id; unsigned long args[6]",
        '"NR %ld (%lx, %lx, %lx, %lx, %lx, %lx)", REC->id, '
        + ", ".join(f"REC->args[{i}]" for i in range(6)),
    ),
    "raw_syscalls/sys_exit": ("long id; long ret", '"NR %ld = %ld", REC->id, REC->ret'),
    "kmem/kmalloc": (
        "unsigned long call_site; const void * ptr; unsigned long bytes_req; "
        "unsigned long bytes_alloc; unsigned long gfp_flags",
        '"call_site=%pS ptr=%p bytes_req=%zu bytes_alloc=%zu gfp_flags=%s", '
        "(void *)REC->call_site, REC->ptr, REC->bytes_req, REC->bytes_alloc, "
        '__print_flags(REC->gfp_flags, "|", '
        '{(unsigned long)(0x400u|0x800u|0x40u|0x80u), "GFP_KERNEL"}, {0x100u, "__GFP_ZERO"})',
    ),
    "kmem/kfree": (
        "unsigned long call_site; const void * ptr",
        '"call_site=%pS ptr=%p", (void *)REC->call_site, REC->ptr',
    ),
}


def event_types(target: Target) -> dict[str, EventType]:
    types = (EventType(target, i, name, *rest) for i, (name, rest) in enumerate(_EVENTS.items(), 5))
    return {each.name: each for each in types}
