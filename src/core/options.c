/* Parses, checks, hashes and describes the options of option_table.h. */
#include "core/options.h"

#include "core/hash.h"
#include "core/scalar.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct option_row;
typedef bool value_parser(const struct option_row *row, const char *value, void *field);

struct option_row {
    hoist_option about;
    value_parser *parse;
    double minimum, maximum;
    size_t offset, size;
};

static value_parser parse_choice, parse_integer, parse_bytes, parse_real, parse_text;

#define ROW(scope, name, kind, values, fallback, minimum, maximum, help)                           \
    {{sizeof(hoist_option), HOIST_SCOPE_##scope, #name, values, fallback, help},                   \
     parse_##kind,                                                                                 \
     minimum,                                                                                      \
     maximum,                                                                                      \
     offsetof(struct options, name),                                                               \
     sizeof(option_##kind)},
static const struct option_row rows[] = {OPTION_TABLE(ROW)};
enum { ROW_COUNT = sizeof rows / sizeof *rows, NAME_LIMIT = 32 };

static const char blanks[] = " \t\r\n";

/* The start of the word for `choice`, which ends at '|' or NUL, or NULL past the last one. */
static const char *choice_word(const struct option_row *row, int64_t choice)
{
    const char *word = row->about.values;
    for (; word && choice > 0; choice--) {
        word = strchr(word, '|');
        word = word ? word + 1 : NULL;
    }
    return word;
}

static bool parse_choice(const struct option_row *row, const char *value, void *field)
{
    const char *word;
    for (option_choice choice = 0; (word = choice_word(row, choice)); choice++) {
        const size_t length = strcspn(word, "|");
        if (length == strlen(value) && strncasecmp(word, value, length) == 0) {
            *(option_choice *)field = choice;
            return true;
        }
    }
    return false;
}

static bool in_range(const struct option_row *row, double value)
{
    return value >= row->minimum && value <= row->maximum;
}

/* strtod with a decimal point, whatever the program's locale. */
static double read_number(const char *text, char **end)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const double number = strtod_l(text, end, plain);
    freelocale(plain);
    return number;
}

static bool is_auto(const struct option_row *row, const char *value)
{
    return strcmp(value, "auto") == 0 && strcmp(row->about.default_value, "auto") == 0;
}

static bool parse_integer(const struct option_row *row, const char *value, void *field)
{
    if (is_auto(row, value)) {
        *(option_integer *)field = -1;
        return true;
    }
    char *end;
    errno = 0;
    const option_integer number = strtoll(value, &end, 10);
    *(option_integer *)field = number;
    return end != value && !*end && errno == 0 && in_range(row, (double)number);
}

static bool parse_real(const struct option_row *row, const char *value, void *field)
{
    if (is_auto(row, value)) {
        *(option_real *)field = NAN;
        return true;
    }
    char *end;
    const double number = read_number(value, &end);
    *(option_real *)field = number;
    return end != value && !*end && in_range(row, number);
}

static bool parse_bytes(const struct option_row *row, const char *value, void *field)
{
    static const char units[] = "KMGT";
    char *end;
    double number = read_number(value, &end);
    if (end == value)
        return false;
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        number = ldexp(number, 10 * (int)(unit - units + 1));
        end += end[1] == 'i' ? 2 : 1;
    }
    if ((*end && strcasecmp(end, "B") != 0) || (number != 0 && !in_range(row, number)))
        return false;
    *(option_bytes *)field = (option_bytes)ceil(number);
    return true;
}

static bool parse_text(const struct option_row *row, const char *value, void *field)
{
    snprintf(field, row->size, "%s", value);
    return *value != '\0';
}

static const struct option_row *find_row(const char *name)
{
    for (int i = 0; i < ROW_COUNT; i++)
        if (strcmp(rows[i].about.name, name) == 0)
            return &rows[i];
    return NULL;
}

/* The Levenshtein distance between a typed word and a name shorter than NAME_LIMIT. */
static int64_t edit_distance(const char *typed, const char *name)
{
    const int length = (int)strnlen(name, NAME_LIMIT - 1);
    int64_t cost[NAME_LIMIT] = {0};
    for (int j = 0; j <= length; j++)
        cost[j] = j;
    for (; *typed; typed++) {
        int64_t diagonal = cost[0]++;
        for (int j = 1; j <= length; j++) {
            const int64_t replace = diagonal + (tolower((unsigned char)*typed) != name[j - 1]);
            diagonal = cost[j];
            cost[j] = smaller(replace, 1 + smaller(cost[j], cost[j - 1]));
        }
    }
    return cost[length];
}

static const char *nearest_name(const char *typed)
{
    const char *nearest = rows[0].about.name;
    for (int i = 1; i < ROW_COUNT; i++)
        if (edit_distance(typed, rows[i].about.name) < edit_distance(typed, nearest))
            nearest = rows[i].about.name;
    return nearest;
}

static void refuse_value(const struct option_row *row, const char *value, const char *origin,
                         struct fault *fault)
{
    char range[64] = "";
    if (row->parse == parse_bytes && row->minimum > 0)
        snprintf(range, sizeof range, ", 0 or at least %gK", row->minimum / 1024);
    else if (row->parse == parse_bytes)
        snprintf(range, sizeof range, ", such as 512M or 8G");
    else if (row->maximum > row->minimum)
        snprintf(range, sizeof range, ", from %g to %g", row->minimum, row->maximum);
    fault_set(fault, HOIST_ERROR_OPTION, "option %s%s takes %s%s, not \"%.64s\"", row->about.name,
              origin, row->about.values, range, value);
}

static void parse_word(struct options *options, char *word, const char *origin, struct fault *fault)
{
    char *value = strchr(word, '=');
    if (value)
        *value++ = '\0';
    const struct option_row *row = find_row(word);
    if (!row)
        fault_set(fault, HOIST_ERROR_OPTION, "unknown option \"%.64s\"%s; did you mean \"%s\"?",
                  word, origin, nearest_name(word));
    else if (!value)
        fault_set(fault, HOIST_ERROR_OPTION, "option %s%s has no value; write %s=%s without spaces",
                  word, origin, word, row->about.values);
    else if (!row->parse(row, value, (char *)options + row->offset))
        refuse_value(row, value, origin, fault);
}

static void parse_words(struct options *options, const char *text, const char *origin,
                        struct fault *fault)
{
    while (text && *(text += strspn(text, blanks)) && !faulted(fault)) {
        option_text word;
        const size_t length = strcspn(text, blanks);
        if (length >= sizeof word) {
            fault_set(fault, HOIST_ERROR_OPTION,
                      "option \"%.32s...\"%s is over %zu characters long", text, origin,
                      sizeof word - 1);
            return;
        }
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        parse_word(options, word, origin, fault);
        text += length;
    }
}

void options_parse(struct options *options, const char *text, struct fault *fault)
{
    parse_words(options, text, "", fault);
}

void options_read(struct options *options, const char *text, struct fault *fault)
{
    memset(options, 0, sizeof *options);
    for (int i = 0; i < ROW_COUNT; i++)
        rows[i].parse(&rows[i], rows[i].about.default_value, (char *)options + rows[i].offset);
    parse_words(options, getenv("HOIST_OPTIONS"), " in HOIST_OPTIONS", fault);
    options_parse(options, text, fault);
}

uint64_t options_hash(const struct options *options, hoist_option_scope scope)
{
    uint64_t hash = 0;
    for (const struct option_row *row = rows; row < rows + ROW_COUNT; row++) {
        const bool per_rank = row->offset == offsetof(struct options, devices) ||
                              row->offset == offsetof(struct options, memory_limit);
        if (row->about.scope == scope && !per_rank)
            hash = hash_bytes(hash, (const char *)options + row->offset, row->size);
    }
    return hash;
}

void options_choice_name(const char *option, int64_t choice, char *name, size_t size)
{
    const struct option_row *row = find_row(option);
    const char *word = row ? choice_word(row, choice) : NULL;
    snprintf(name, size, "%.*s", word ? (int)strcspn(word, "|") : 0, word ? word : "");
}

int hoist_option_count(void)
{
    return ROW_COUNT;
}

hoist_status hoist_option_describe(int index, hoist_option *option)
{
    if (index >= 0 && index < ROW_COUNT)
        return report_struct("option", option, &rows[index].about, sizeof *option);
    struct fault fault = {0};
    fault_set(&fault, HOIST_ERROR_ARGUMENT, "there is no option %d; they count from 0 to %d", index,
              ROW_COUNT - 1);
    return fault_report(&fault);
}

hoist_status hoist_options_check(const char *options)
{
    struct options parsed;
    struct fault fault = {0};
    options_parse(&parsed, options, &fault);
    return fault_report(&fault);
}

hoist_status hoist_options_get(const char *options, const char *name, int64_t *value)
{
    if (!name || !value)
        return report_null(__func__, name ? "value" : "name");
    const struct option_row *row = find_row(name);
    struct options parsed;
    struct fault fault = {0};
    options_read(&parsed, options, &fault);
    if (!row || row->parse == parse_real || row->parse == parse_text)
        fault_set(&fault, HOIST_ERROR_OPTION,
                  "\"%.64s\" is no option that takes an integer or a choice", name);
    else if (!faulted(&fault))
        memcpy(value, (const char *)&parsed + row->offset, sizeof *value);
    return fault_report(&fault);
}
