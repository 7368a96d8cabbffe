"""What the comparison knows of English and of software, as word keys."""

from __future__ import annotations

from mneia_tui.compare.tokens import Word, key_of, keys_of

# The wording of a rule, which a restatement may add or leave out.
FILLER = keys_of(
    "a an the be do we i you our your my it its this that these those there please just really "
    "always must should shall will would need have ever let use going gonna want remember ensure "
    "sure decide decision agree rule now here so also still then strictly absolutely rather : s"
)
PREPOSITIONS = keys_of(
    "to for in on at of by with as into from via through onto under inside within"
)
# Glue matters to a restatement, but shows no difference of topic.
GLUE = PREPOSITIONS | keys_of(
    "and or when if while per up them their they which each every all any only may can get set "
    "keep make go prefer choose pick adopt stick switch move migrate change stay live put allow "
    "permit require run both either than anymore again everywhere anywhere longer try new fine ok "
    "okay acceptable welcome mandatory across revert come about anything something"
)

NEGATIONS = keys_of("not no never avoid nobody nothing none neither nor")
# These deny what follows when they open a clause, and what came before when they end one.
REFUSALS = keys_of(
    "stop drop remove ban forbid prohibit disallow skip abandon deprecate ditch exclude reject "
    "disable omit retire eliminate cancel"
)
PASSIVE_REFUSALS = REFUSALS | keys_of("optional unsupported unnecessary off")
# Of the refusals, those that say no more than "do not".
PLAIN_REFUSALS = keys_of("ban forbid prohibit disallow")

CLAUSE_OPENERS = keys_of("never always use avoid no we it so prefer keep then")
UNIVERSALS = keys_of(
    "all every any always everywhere everyone anyone each everything both anywhere"
)
EXCEPTIONS = keys_of("except unless")
REASONS = keys_of("because since")
MOVES = keys_of("switch move migrate change go port convert upgrade downgrade raise lower bump")
MOVES |= keys_of("increase reduce decrease rename")
CHOICES = keys_of("prefer favor favour choose pick use")
# After one of these, a number is a name: "step 3".
LABELS = keys_of("issue ticket pr bug step phase stage migration rfc adr task item case option #")
# Verbs of adding one more of something, which leaves the others in place.
ADDITIONS = keys_of(
    "support add accept include allow offer test document install provide ship filter integrate "
    "cover check"
)
# Verbs that say little beside their object: "never write raw SQL" is "no raw SQL".
LIGHT_VERBS = keys_of("write add create introduce include build call ship")
# Verbs after which "in" or "at" gives the one place, time or form, and not a rule's reach.
PLACING = keys_of(
    "store save persist live keep put locate host version compute generate render return happen "
    "define declare process measure express hold sit belong calculate resolve"
)
# Things that have one value at a time, as in "the default theme is dark".
ATTRIBUTES = keys_of(
    "color name level format mode theme owner default strategy language region policy source "
    "provider font currency timezone encoding algorithm target prefix"
)
# These use many things at once.
WHOLES = keys_of("project app application repository codebase service frontend backend stack team")
# What a tool is, which says nothing of what it is used for.
CATEGORIES = keys_of(
    "package manager database storage store framework library runner format lint bundle language "
    "engine tool orm main primary default"
)
MEANS = keys_of("use with via through by from per =")

# Words that are alike enough to show a shared topic, though not a restatement.
SYNONYMS = {
    key_of(word): key_of(group.split()[0])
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
SETTINGS = keys_of(
    "production staging development ci linux macos windows ios android mobile desktop web"
)
# Before a noun, these pick out some of its kind: "client components", "old rows".
SORTS = keys_of(
    "server client frontend backend public private internal first last old new open closed"
)
PREDICATE_OPENERS = keys_of("must should may can be need require have get shall will")
TRIALS = keys_of("evaluate attempt consider explore investigate")
FAILURES = keys_of(
    "fail break cause crash hang deadlock leak corrupt lose abandon work leave exhaust"
)
# A body with one of these may say less than its title does.
LIMITS = keys_of("except unless only until")
# A body with one of these may set a condition, allow something or ask for more.
QUALIFIERS = LIMITS | keys_of(
    "exception exceptions exempt exclude but however although though if when while may can allow "
    "permit fine ok okay acceptable apply also must should never always instead"
)

_LANGUAGES = (
    "english german french spanish chinese japanese italian portuguese dutch russian korean "
    "swedish danish norwegian finnish czech turkish arabic hindi ukrainian hebrew greek"
)
_ZONES = "utc gmt cet cest est edt pst pdt ist jst"
_CASES = "camelcase snake_case kebab pascalcase"
# Each is one side of a thing, and few enough to list: a word from outside speaks of another side.
_ASPECTS = (
    keys_of(f"{_LANGUAGES} language"),
    keys_of(f"{_ZONES} local timezone zone time"),
    keys_of(f"{_CASES} case lowercase uppercase"),
    keys_of("utf-8 utf8 utf-16 utf-32 ascii latin-1 latin1 windows-1252 cp1252 encoding"),
    keys_of("lf crlf"),
)
_ASPECT_ONLY = keys_of(f"{_LANGUAGES} {_ZONES} {_CASES} utf-8 utf8 utf-16 ascii lf crlf")
# Each row holds tools for one job.
_ALTERNATIVES = (
    "postgres mysql mariadb sqlite mongodb dynamodb cassandra redis memcached oracle firestore",
    "redis kafka rabbitmq sqs nats celery postgres pubsub sidekiq bullmq",
    "elasticsearch opensearch meilisearch typesense algolia solr",
    "npm pnpm yarn bun",
    "pip uv poetry conda pipenv pdm",
    "maven gradle bazel",
    "jest vitest mocha jasmine",
    "pytest unittest",
    "playwright cypress selenium puppeteer",
    "webpack vite esbuild rollup parcel",
    "react vue svelte angular",
    "redux zustand mobx jotai",
    "django flask fastapi",
    "express fastify koa hono",
    "prisma drizzle typeorm sequelize",
    "black ruff flake8 pylint",
    "mypy pyright",
    "eslint biome",
    "prettier biome",
    "requests httpx aiohttp",
    "axios fetch",
    "python rust golang java kotlin typescript javascript ruby php c c++ c# swift",
    "aws gcp azure vercel netlify heroku cloudflare fly.io",
    "terraform pulumi cloudformation cdk",
    "nginx caddy traefik haproxy",
    "stripe adyen braintree paddle",
    "sendgrid postmark mailgun ses",
    "rest graphql grpc soap trpc",
    "websockets sse polling",
    "json yaml toml xml protobuf csv ini",
    "jwt sessions",
    "cookies localstorage",
    "bcrypt argon2 argon2id scrypt md5 sha256",
    "uuid ulid integer bigint serial",
    "float integer decimal",
    "tabs spaces",
    _CASES,
    "rebase squash merge",
    "main master develop trunk",
    f"{_ZONES} local",
    "http https",
    "stdout stderr",
    "mit apache apache-2.0 gpl agpl bsd",
    "monday tuesday wednesday thursday friday saturday sunday",
    _LANGUAGES,
    "seconds milliseconds",
    "dollars cents",
    "debug info warn",
    "cursor offset",
    "threads processes asyncio",
    "monorepo polyrepo",
    "monolith microservices",
    "server client browser",
    "frontend backend",
    "public private internal",
    "single double multiple",
    "memory disk",
)
_OPPOSITES = (
    "sync async,before after,true false,soft hard,light dark,first last,oldest newest,old new,"
    "ascending descending,lowercase uppercase,manual automatic,manual generate,eager lazy,"
    "eagerly lazily,optimistic pessimistic,stateful stateless,relative absolute,static dynamic,"
    "parallel serially,parallel sequentially,concurrently sequentially,open closed,show hide,"
    "increase decrease,named default,inline separate,shared separate,singular plural,left right,"
    "most least,-in out,top bottom,up down,keep delete,include exclude,work broken,fine broken,"
    "fixed broken,pass fail,fast slow,strict lenient,start postpone,inside outside,allow block,"
    "allow deny,continue abort"
)
_REGIONS = ("europe/", "america/", "asia/", "africa/", "australia/", "pacific/")
_NEGATING_PREFIXES = ("un", "in", "im", "non", "dis")
# With such a prefix these only look like opposites, or are two steps of one plan.
_FALSE_OPPOSITES = keys_of("install connect put play port form line cover")

_JOBS: dict[str, set[int]] = {}
for _job, _tools in enumerate(_ALTERNATIVES):
    for _key in keys_of(_tools):
        _JOBS.setdefault(_key, set()).add(_job)
_PAIRS = frozenset(map(keys_of, _OPPOSITES.split(",")))


def is_alternative(key: str) -> bool:
    return key in _JOBS


def are_alternatives(one: str, other: str) -> bool:
    return one in _JOBS and other in _JOBS and not _JOBS[one].isdisjoint(_JOBS[other])


def are_different_aspects(ours: set[str], theirs: set[str]) -> bool:
    """Whether one names, say, a language or a time zone, and the other does not."""
    for one, other in ((ours, theirs), (theirs, ours)):
        if any(key.startswith(_REGIONS) for key in other):
            other = other | keys_of("zone")
        if any(one & aspect & _ASPECT_ONLY and not other & aspect for aspect in _ASPECTS):
            return True
    return False


def are_opposites(one: Word, other: Word) -> bool:
    short, long = sorted((one, other), key=lambda word: len(word.text))
    text = long.text.lower()
    for prefix in _NEGATING_PREFIXES:
        if text.startswith(prefix) and key_of(text.removeprefix(prefix)) == short.key:
            return len(short.key) > 2 and short.key not in _FALSE_OPPOSITES
    return frozenset((one.key, other.key)) in _PAIRS
