/* The server's functions and statements that act on the session: advisory locks, and NOTIFY. */
#include "tools/input/sql/routines/compiler.h"

#include "tools/input/sql/tree.h"

#include <string.h>

static const Expr *call_of(const Scope *scope, const void *part, Routine routine,
                           const Typed *arguments, int count)
{
    const SqlText *text = scope->text;
    Routine *kept = ARENA_NEW(text->arena, Routine);
    const Expr *values[2];

    if (!scope->runs)
        text_refuse(text, part, "the set-up has no sessions to lock or notify; leave this out");
    *kept = routine;
    for (int i = 0; i < count; i++)
        values[i] = scalar_ranked(scope, arguments[i]).expr;
    return expr_executed(text->arena, text_place(text, part), EXPR_ROUTINE, kept, count, values);
}

/* Any number that tells texts apart will do for their hash, and their rank is one. */
static Typed advisory_key(Scope *scope, const Node *node)
{
    while (NODE_IS(node, TYPE_CAST))
        node = node->type_cast->arg;
    const PgQuery__FuncCall *call = NODE_IS(node, FUNC_CALL) ? node->func_call : NULL;
    bool hashes = call && call->n_args &&
                  word_in(tree_builtin_name(call->funcname, call->n_funcname),
                          "hashtext hashtextextended hashint4 hashint8");
    Typed key = scalar_compile(scope, hashes ? call->args[0] : node);

    return hashes || key.literal ? key : typed_convert(scope->text, key, TYPE_INT);
}

bool session_function_call(Scope *scope, const PgQuery__FuncCall *call, Typed *result)
{
    const char *name = tree_builtin_name(call->funcname, call->n_funcname);
    bool notifies = g_str_equal(name, "pg_notify"),
         frees_all = g_str_equal(name, "pg_advisory_unlock_all");
    int count = (int)call->n_args;
    Typed arguments[2];
    ValueUse use = scope->use;

    if (!notifies && !frees_all &&
        !(strstr(name, "advisory") &&
          g_regex_match_simple("^pg_((try_)?advisory_(xact_)?|advisory_un)lock(_shared)?$", name, 0,
                               0)))
        return false;
    if (frees_all ? count != 0 : count != clamp(count, 1 + notifies, 2)) {
        text_refuse(scope->text, call, "%s() does not take %d arguments; correct it", name, count);
        *result = typed_null(scope->text, call);
        return true;
    }
    scope->use = notifies ? VALUE_STORED : VALUE_DECIDES;
    for (int i = 0; i < count; i++)
        arguments[i] =
            notifies ? typed_convert(scope->text, scalar_compile(scope, call->args[i]), TYPE_TEXT)
                     : advisory_key(scope, call->args[i]);
    scope->use = use;

    Routine routine = {notifies                 ? ROUTINE_NOTIFY
                       : frees_all              ? ROUTINE_ADVISORY_UNLOCK_ALL
                       : strstr(name, "unlock") ? ROUTINE_ADVISORY_UNLOCK
                                                : ROUTINE_ADVISORY_LOCK,
                       .is_strict = !notifies,
                       .mode = strstr(name, "shared") ? SHARE_LOCK : EXCLUSIVE_LOCK,
                       .for_session = !strstr(name, "xact"), .tries = strstr(name, "try") != NULL};
    *result = (Typed){call_of(scope, call, routine, arguments, count), TYPE_BOOL, .part = call};
    return true;
}

const Expr *session_statement_call(Scope *scope, const Node *node)
{
    const SqlText *text = scope->text;
    const char *words[2] = {0};
    Typed arguments[2];
    RoutineKind kind = ROUTINE_NOTIFY;

    if (NODE_IS(node, NOTIFY_STMT)) {
        words[0] = node->notify_stmt->conditionname;
        words[1] = node->notify_stmt->payload;
    } else if (NODE_IS(node, LISTEN_STMT)) {
        kind = ROUTINE_LISTEN;
        words[0] = node->listen_stmt->conditionname;
    } else if (NODE_IS(node, UNLISTEN_STMT)) {
        kind = ROUTINE_UNLISTEN;
        words[0] = node->unlisten_stmt->conditionname;
    } else {
        return NULL;
    }
    int count = words[1] ? 2 : 1;
    for (int i = 0; i < count; i++)
        arguments[i] = *words[0] ? (Typed){template_expr(text, NULL, words[i]), .type = TYPE_TEXT}
                                 : typed_null(text, NULL);
    return call_of(scope, NULL, (Routine){.kind = kind}, arguments, count);
}
