/* What the generated Fortran stubs use. A stub notes its caller and goes on to the real binding.
 *
 * Every Fortran argument is a pointer or a hidden length, so a stub needs no types. It passes on at
 * least as many words as the binding takes, and the binding ignores the rest. */
#pragma once

#include "wrappers/mpi/forward.h"

struct stub {
    struct binding outer;
    struct call call;
    bool records;
};

/* The quick way into a binding that does reach its C function. False if stub_enter is needed. */
HOT bool binding_enter_quickly(uint16_t family, struct caller caller)
{
    if (UNLIKELY(!call_quick_way(caller) || this_binding.return_address))
        return false;
    this_binding =
        (struct binding){caller.return_address, caller.frame - 1, 0, family, .is_quick = true};
    this_thread.ready = NULL;
    return true;
}

HOT void binding_leave_quickly(void)
{
    this_binding.return_address = 0;
    if (UNLIKELY(!this_thread.ready))
        binding_leave((struct binding){0});
}

/* If this is the C call that such a binding stands for, makes it an ordinary call from the Fortran
 * site, which takes the quick way. */
HOT void binding_hand_over(uint16_t family, struct caller *caller)
{
    if (LIKELY(this_thread.ready))
        return;
    struct binding *binding = &this_binding;
    const uint64_t address = binding->return_address;
    if (!address || !binding->is_quick || binding->served || binding->family != family ||
        this_thread.frame || caller->frame > binding->frame ||
        recorder_site(this_thread.recorder, address)->address != address)
        return;
    binding->served = true;
    caller->return_address = address;
    this_thread.ready = this_thread.recorder;
}

/* Some bindings of local calls never reach the C function, so their stubs record them. */
void stub_enter(struct stub *stub, enum call_id id, void *return_address);
void stub_leave(struct stub *stub);
