"""What the comparison knows of English and of software, as word keys."""

from __future__ import annotations

from mneia_tui.compare._words import stem, stems

# The wording of a rule, which a restatement may add or leave out.
FILLER = stems(
    "a an the be do we i you our your my it its this that these those there please just really "
    "always must should shall will would need have ever let use going gonna want remember ensure "
    "sure decide decision agree rule now here so also still then strictly absolutely rather : s"
)
PREPOSITIONS = stems("to for in on at of by with as into from via through onto under inside within")
# Glue matters to a restatement, but shows no difference of topic.
GLUE = PREPOSITIONS | stems(
    "and or when if while per up them their they which each every all any only may can get set "
    "keep make go prefer choose pick adopt stick switch move migrate change stay live put allow "
    "permit require run both either than anymore again everywhere anywhere longer try new fine ok "
    "okay acceptable welcome mandatory across revert come about anything something"
)

NEGATIONS = stems("not no never avoid nobody nothing none neither nor")
# These deny what follows when they open a clause, and what came before when they end one.
REFUSALS = stems(
    "stop drop remove ban forbid prohibit disallow skip abandon deprecate ditch exclude reject "
    "disable omit retire eliminate cancel"
)
PASSIVE_REFUSALS = REFUSALS | stems("optional unsupported unnecessary off")
# Of the refusals, those that say no more than "do not".
PLAIN_REFUSALS = stems("ban forbid prohibit disallow")

CLAUSE_OPENERS = stems("never always use avoid no we it so prefer keep then")
UNIVERSALS = stems("all every any always everywhere everyone anyone each everything both anywhere")
EXCEPTIONS = stems("except unless")
REASONS = stems("because since")
MOVES = stems("switch move migrate change go port convert upgrade downgrade raise lower bump")
MOVES |= stems("increase reduce decrease rename")
CHOICES = stems("prefer favor favour choose pick use")
# After one of these, a number is a name: "step 3".
LABELS = stems("issue ticket pr bug step phase stage migration rfc adr task item case option #")
# Verbs of adding one more of something, which leaves the others in place.
ADDITIONS = stems(
    "support add accept include allow offer test document install provide ship filter integrate "
    "cover check"
)
# Verbs that say little beside their object: "never write raw SQL" is "no raw SQL".
LIGHT_VERBS = stems("write add create introduce include build call ship")
# Verbs after which "in" or "at" gives the one place, time or form, and not a rule's reach.
PLACING = stems(
    "store save persist live keep put locate host version compute generate render return happen "
    "define declare process measure express hold sit belong calculate resolve"
)
# Things that have one value at a time, as in "the default theme is dark".
ATTRIBUTES = stems(
    "color name level format mode theme owner default strategy language region policy source "
    "provider font currency timezone encoding algorithm target prefix"
)
# These use many things at once.
WHOLES = stems("project app application repository codebase service frontend backend stack team")
# What a tool is, which says nothing of what it is used for.
CATEGORIES = stems(
    "package manager database storage store framework library runner format lint bundle language "
    "engine tool orm main primary default"
)
MEANS = stems("use with via through by from per =")

# Words that are alike enough to show a shared topic, though not a restatement.
SYNONYMS = {
    stem(word): stem(group.split()[0])
    for group in (
        "limit cap maximum most ceiling exceed",
        "minimum least",
        "store save persist",
        "delete erase purge",
        "expire expiry expiration ttl lifetime lasts",
        "retry attempt",
        "indent indentation",
        "deploy deployment",
        "validate validation",
        "encrypt encryption",
        "paginate pagination",
        "approve approval",
        "retain retention",
        "license licence",
        "cache memoize",
        "format formatter",
        "lint linter",
        "bundle bundler",
        "auth authenticate",
        "enable turn",
        "lazy lazily",
        "direct directly",
        "migrate migration",
        "edit modify touch patch",
    )
    for word in group.split()
}

# Places that each have rules of their own: a difference here is no disagreement.
SETTINGS = stems(
    "production staging development ci linux macos windows ios android mobile desktop web"
)
# Before a noun, these pick out some of its kind: "client components", "old rows".
SORTS = stems(
    "server client frontend backend public private internal first last old new open closed"
)
PREDICATE_OPENERS = stems("must should may can be need require have get shall will")
TRIALS = stems("evaluate attempt consider explore investigate")
FAILURES = stems(
    "fail break cause crash hang deadlock leak corrupt lose abandon work leave exhaust"
)
