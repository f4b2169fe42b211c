#include "core/unwind/frame_rule.h"

#include <dwarf.h>
#include <string.h>

#include "util/buffer.h"

#define MAX_REMEMBERED 8

/* The instructions are those of DWARF 5, section 6.4.2. Three hold an operand in their low bits. */
#define OPERAND_BITS 0x3fU

/* Arm's two, which say that the address is signed. */
#define NEGATE_RETURN_STATE_WITH_PC 0x2c
#define NEGATE_RETURN_STATE 0x2d

struct place {
    enum {
        UNCHANGED,
        NOWHERE,
        ON_STACK,
        IN_REGISTER,
        AT_FRAME_POINTER, /* In the word that lies `value` bytes from it. */
        COMPUTED
    } kind;
    int64_t value;
};

struct row {
    struct place cfa, return_address, frame_pointer; /* The CFA's value is its register. */
    int64_t cfa_offset;
};

struct table {
    uint64_t code_unit, return_register, frame_register;
    int64_t data_unit;
    size_t address_bytes;
    bool has_augmentation;
    uint64_t ahead; /* How far the wanted instruction lies after the row's first. */
    bool is_reached;
    struct row row, initial, remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

static uint64_t read_fixed(struct cursor *in, size_t size)
{
    const struct cursor bytes = cursor_take(in, size);
    uint64_t value = 0;
    for (size_t i = bytes.left; i-- > 0;)
        value = value << 8 | bytes.next[i];
    return value;
}

static int64_t read_signed(struct cursor *in)
{
    const size_t before = in->left;
    const uint64_t value = cursor_varint(in);
    const size_t bits = 7 * (before - in->left);
    const uint64_t sign = bits && bits < 64 ? UINT64_C(1) << (bits - 1) : 0;
    return (int64_t)((value ^ sign) - sign);
}

/* Of a pointer in the encoding that comes next. No compiler uses those of variable length. */
static size_t read_pointer_size(struct cursor *in)
{
    static const uint8_t sizes[8] = {sizeof(void *), 0, 2, 4, 8};
    const size_t size = sizes[read_fixed(in, 1) & 7];
    in->failed |= !size;
    return size;
}

static struct cursor entry_at(const uint8_t *start)
{
    const uint64_t length = read_fixed(&(struct cursor){start, 4}, 4);
    return (struct cursor){start + 4, length == UINT32_MAX ? 0 : length};
}

/* Leaves `in` at the initial instructions of the common entry. */
static bool read_common_entry(struct cursor *in, struct table *table)
{
    read_fixed(in, 4);
    const uint64_t version = read_fixed(in, 1);
    const char *augmentation = cursor_text(in);
    table->code_unit = cursor_varint(in);
    table->data_unit = read_signed(in);
    table->return_register = version == 1 ? read_fixed(in, 1) : cursor_varint(in);
    table->address_bytes = sizeof(void *);
    if (in->failed || version > 3 || !(table->has_augmentation = *augmentation == 'z'))
        return !in->failed && version <= 3 && !*augmentation;
    struct cursor data = cursor_take(in, cursor_varint(in));
    while (*++augmentation) {
        if (*augmentation == 'R')
            table->address_bytes = read_pointer_size(&data);
        else if (*augmentation == 'P')
            cursor_take(&data, read_pointer_size(&data));
        else if (*augmentation == 'L')
            cursor_take(&data, 1);
        else if (*augmentation != 'B' && *augmentation != 'G')
            return false;
    }
    return !data.failed;
}

static void advance(struct table *table, uint64_t units)
{
    table->is_reached = units * table->code_unit > table->ahead;
    table->ahead -= units * table->code_unit;
}

static void put(struct table *table, uint64_t number, struct place place)
{
    if (number == table->return_register)
        table->row.return_address = place;
    else if (number == table->frame_register)
        table->row.frame_pointer = place;
}

static void restore(struct table *table, uint64_t number)
{
    put(table, number,
        number == table->return_register ? table->initial.return_address
                                         : table->initial.frame_pointer);
}

/* A register's expression gives an address, and that of the CFA must read the word itself. */
static struct place read_expression(const struct table *table, struct cursor *in, bool reads)
{
    struct cursor expression = cursor_take(in, cursor_varint(in));
    const bool is_based = read_fixed(&expression, 1) == DW_OP_breg0 + table->frame_register;
    const int64_t offset = read_signed(&expression);
    const bool is_known = is_based && (!reads || read_fixed(&expression, 1) == DW_OP_deref) &&
                          !expression.left && !expression.failed;
    return (struct place){is_known ? AT_FRAME_POINTER : COMPUTED, offset};
}

/* For the instructions whose first operand is a register. */
static void change_register(struct table *table, uint64_t code, uint64_t number, struct cursor *in)
{
    struct place place = {code == DW_CFA_undefined ? NOWHERE : UNCHANGED};
    if (code == DW_CFA_offset_extended) {
        place = (struct place){ON_STACK, (int64_t)cursor_varint(in) * table->data_unit};
    } else if (code == DW_CFA_offset_extended_sf) {
        place = (struct place){ON_STACK, read_signed(in) * table->data_unit};
    } else if (code == DW_CFA_register) {
        place = (struct place){IN_REGISTER, (int64_t)cursor_varint(in)};
    } else if (code == DW_CFA_expression) {
        place = read_expression(table, in, false);
    } else if (code == DW_CFA_val_expression) {
        cursor_take(in, cursor_varint(in));
        place.kind = COMPUTED;
    }
    put(table, number, place);
}

static void change_cfa(struct table *table, uint64_t code, struct cursor *in)
{
    struct row *row = &table->row;
    if (code == DW_CFA_def_cfa || code == DW_CFA_def_cfa_sf || code == DW_CFA_def_cfa_register)
        row->cfa = (struct place){IN_REGISTER, (int64_t)cursor_varint(in)};
    if (code == DW_CFA_def_cfa || code == DW_CFA_def_cfa_offset) {
        row->cfa_offset = (int64_t)cursor_varint(in);
    } else if (code == DW_CFA_def_cfa_sf || code == DW_CFA_def_cfa_offset_sf) {
        row->cfa_offset = read_signed(in) * table->data_unit;
    } else if (code == DW_CFA_def_cfa_expression) {
        row->cfa = read_expression(table, in, true);
    }
}

static bool execute(struct table *table, struct cursor *in)
{
    const uint64_t byte = read_fixed(in, 1);
    const uint64_t code = byte > OPERAND_BITS ? byte & ~(uint64_t)OPERAND_BITS : byte;
    switch (code) {
    case DW_CFA_advance_loc:
        advance(table, byte & OPERAND_BITS);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(table, read_fixed(in, 1U << (code - DW_CFA_advance_loc1)));
        return true;
    case DW_CFA_offset:
        change_register(table, DW_CFA_offset_extended, byte & OPERAND_BITS, in);
        return true;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_undefined:
    case DW_CFA_same_value:
    case DW_CFA_register:
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        change_register(table, code, cursor_varint(in), in);
        return true;
    case DW_CFA_restore:
    case DW_CFA_restore_extended:
        restore(table, code == DW_CFA_restore ? byte & OPERAND_BITS : cursor_varint(in));
        return true;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
    case DW_CFA_def_cfa_expression:
        change_cfa(table, code, in);
        return true;
    case DW_CFA_remember_state:
        if (table->remembered_count == MAX_REMEMBERED)
            return false;
        table->remembered[table->remembered_count++] = table->row;
        return true;
    case DW_CFA_restore_state:
        if (!table->remembered_count)
            return false;
        table->row = table->remembered[--table->remembered_count];
        return true;
    case DW_CFA_GNU_args_size:
        cursor_varint(in);
        return true;
    default:
        return code == DW_CFA_nop || code == NEGATE_RETURN_STATE ||
               code == NEGATE_RETURN_STATE_WITH_PC;
    }
}

static bool execute_all(struct table *table, struct cursor in)
{
    while (in.left && !table->is_reached)
        if (!execute(table, &in))
            return false;
    return !in.failed;
}

static bool fits(int64_t offset)
{
    return offset == (int32_t)offset;
}

static bool is_on_stack(struct place place)
{
    return place.kind == ON_STACK && place.value && fits(place.value);
}

static enum frame_kind make_rule(const struct table *table, struct frame_rule *rule)
{
    const struct row *row = &table->row;
    const struct place back = row->return_address;
    if (back.kind == NOWHERE)
        return FRAME_OUTERMOST;
    if (row->cfa.kind == AT_FRAME_POINTER && fits(row->cfa.value) && is_on_stack(back) &&
        row->frame_pointer.kind == AT_FRAME_POINTER && !row->frame_pointer.value) {
        *rule = (struct frame_rule){.cfa_offset = (int32_t)row->cfa.value,
                                    .return_offset = (int32_t)back.value,
                                    .cfa_register = (uint8_t)table->frame_register,
                                    .return_register = (uint8_t)table->return_register,
                                    .is_realigned = true};
        return FRAME_DESCRIBED;
    }
    if (row->cfa.kind != IN_REGISTER || !fits(row->cfa_offset) ||
        !(back.kind == UNCHANGED || back.kind == IN_REGISTER || is_on_stack(back)) ||
        !(row->frame_pointer.kind == UNCHANGED || is_on_stack(row->frame_pointer)))
        return FRAME_UNDESCRIBED;
    *rule = (struct frame_rule){
        .cfa_offset = (int32_t)row->cfa_offset,
        .return_offset = back.kind == ON_STACK ? (int32_t)back.value : 0,
        .frame_offset = (int32_t)row->frame_pointer.value,
        .cfa_register = (uint8_t)row->cfa.value,
        .return_register =
            (uint8_t)(back.kind == IN_REGISTER ? (uint64_t)back.value : table->return_register),
    };
    return FRAME_DESCRIBED;
}

/* As linkers write it. The offsets count from its start. */
struct index {
    uint8_t version, encodings[3];
    int32_t frames;
    uint32_t count;
    struct index_entry {
        int32_t function, description;
    } entries[];
};

/* The last function that starts at the address or before it. */
static const struct index_entry *search(const struct index *index, uintptr_t address)
{
    static const uint8_t usual_encodings[] = {0x1b, 0x03, 0x3b};
    if (index->version != 1 || memcmp(index->encodings, usual_encodings, 3) != 0)
        return NULL;
    const intptr_t offset = (intptr_t)(address - (uintptr_t)index);
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (index->entries[middle].function <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &index->entries[low - 1] : NULL;
}

enum frame_kind frame_rule_find(const void *index, uintptr_t address, unsigned frame_register,
                                struct frame_rule *rule)
{
    const struct index_entry *entry = search(index, address);
    if (!entry)
        return FRAME_UNDESCRIBED;
    struct cursor own = entry_at((const uint8_t *)index + entry->description);
    const uint8_t *reference = own.next;
    const uint64_t distance = read_fixed(&own, 4);
    if (own.failed)
        return FRAME_UNDESCRIBED;
    struct cursor common = entry_at(reference - distance);
    struct table table = {
        .frame_register = frame_register,
        .ahead = address - (uintptr_t)((const uint8_t *)index + entry->function),
    };
    if (!read_common_entry(&common, &table) || !execute_all(&table, common))
        return FRAME_UNDESCRIBED;
    table.initial = table.row;

    cursor_take(&own, table.address_bytes);
    const uint64_t function_bytes = read_fixed(&own, table.address_bytes);
    if (table.has_augmentation)
        cursor_take(&own, cursor_varint(&own));
    return table.ahead < function_bytes && execute_all(&table, own) ? make_rule(&table, rule)
                                                                    : FRAME_UNDESCRIBED;
}

uintptr_t frame_function_start(const void *index, uintptr_t address)
{
    const struct index_entry *entry = search(index, address);
    return entry ? (uintptr_t)((const uint8_t *)index + entry->function) : 0;
}
