#include "base/text.h"
#include "code/variables/expression.h"

struct writing {
    struct buffer *text;
    enum language language;
};

static void add(const struct writing *writing, const struct expression *expression);

// Leaves out what only leads through a library's type: v._M_impl._M_start[] is v[].
static const struct expression *without_inner_parts(const struct expression *expression)
{
    while (expression->kind == EXPRESSION_MEMBER &&
           (expression->container ||
            (expression->type->kind == TYPE_RECORD && !expression->type->container &&
             text_starts_with(expression->name, "_M_"))))
        expression = expression->operand;
    return expression;
}

// What the compiler passes to a lambda or a parallel region, whose members are the user's
// variables.
static bool is_closure(const struct expression *pointer)
{
    static const char *const names[] = {"__closure", ".omp_data_i"};
    return pointer->kind == EXPRESSION_VARIABLE && TEXT_FITS_ANY(pointer->name, text_equals, names);
}

static bool is_implicit(const struct writing *writing, const struct expression *target)
{
    return target->operand->type->kind == TYPE_REFERENCE || writing->language == LANGUAGE_FORTRAN;
}

// Before a bracket, a dot or an arrow.
static void add_operand(const struct writing *writing, const struct expression *expression)
{
    expression = without_inner_parts(expression);
    if (expression->kind != EXPRESSION_TARGET) {
        add(writing, expression);
    } else if (is_implicit(writing, expression) || writing->language != LANGUAGE_C) {
        add_operand(writing, expression->operand);
    } else {
        buffer_add_char(writing->text, '(');
        add(writing, expression);
        buffer_add_char(writing->text, ')');
    }
}

static void add_member(const struct writing *writing, const struct expression *member)
{
    const struct expression *object = without_inner_parts(member->operand);
    bool has_pointer = object->kind == EXPRESSION_TARGET;
    const char *name = member->name;
    if (member->container == CONTAINER_WRAPPER || member->container == CONTAINER_POINTER) {
        add(writing, object);
        return;
    }
    if (has_pointer && is_closure(object->operand)) {
        name += text_starts_with(name, "__") ? 2 : 0;
    } else if (has_pointer && writing->language == LANGUAGE_C && !is_implicit(writing, object)) {
        add_operand(writing, object->operand);
        buffer_add_string(writing->text, "->");
    } else {
        add_operand(writing, object);
        buffer_add_char(writing->text, writing->language == LANGUAGE_FORTRAN ? '%' : '.');
        // The fields of a Rust tuple are described as __0 and so on.
        name += writing->language == LANGUAGE_RUST && text_starts_with(name, "__") ? 2 : 0;
    }
    buffer_add_string(writing->text, name);
}

static void add_element(const struct writing *writing, const struct expression *element)
{
    const struct expression *array = element->operand;
    add_operand(writing, array);
    // One pair of brackets stands for all dimensions, and so a second pair means a second load.
    if (array->kind != EXPRESSION_ELEMENT || array->type->kind != TYPE_ARRAY)
        buffer_add_string(writing->text, "[]");
}

static void add(const struct writing *writing, const struct expression *expression)
{
    switch (expression->kind) {
    case EXPRESSION_VARIABLE: buffer_add_string(writing->text, expression->name); break;
    case EXPRESSION_ANONYMOUS:
        buffer_add_format(writing->text, writing->language == LANGUAGE_C ? "(%.*s *)" : "(*%.*s)",
                          (int)strcspn(expression->name, "<"), expression->name);
        break;
    case EXPRESSION_MEMBER: add_member(writing, expression); break;
    case EXPRESSION_ELEMENT: add_element(writing, expression); break;
    case EXPRESSION_TARGET:
        buffer_add_string(writing->text, is_implicit(writing, expression) ? "" : "*");
        add(writing, without_inner_parts(expression->operand));
        break;
    case EXPRESSION_ADDRESS:
        buffer_add_char(writing->text, '&');
        add(writing, expression->operand);
        break;
    }
}

void expression_add_text(struct buffer *text, const struct expression *expression,
                         enum language language)
{
    add(&(struct writing){text, language}, expression);
}
