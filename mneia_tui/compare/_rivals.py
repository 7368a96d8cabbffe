"""Words that exclude each other: tools for one job, and opposites."""

from __future__ import annotations

from mneia_tui.compare._words import stems

_LANGUAGES = (
    "english german french spanish chinese japanese italian portuguese dutch russian korean "
    "swedish danish norwegian finnish czech turkish arabic hindi ukrainian hebrew greek"
)
_ZONES = "utc gmt cet cest est edt pst pdt ist jst"
_CASES = "camelcase snake_case kebab pascalcase"
# Each is one side of a thing, and few enough to list: a word from outside speaks of another side.
_ASPECTS = (
    stems(f"{_LANGUAGES} language"),
    stems(f"{_ZONES} local timezone zone time"),
    stems(f"{_CASES} case lowercase uppercase"),
    stems("utf-8 utf8 utf-16 utf-32 ascii latin-1 latin1 windows-1252 cp1252 encoding"),
    stems("lf crlf"),
)
_ASPECT_ONLY = stems(f"{_LANGUAGES} {_ZONES} {_CASES} utf-8 utf8 utf-16 ascii lf crlf")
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

_JOBS: dict[str, set[int]] = {}
for _job, _tools in enumerate(_ALTERNATIVES):
    for _key in stems(_tools):
        _JOBS.setdefault(_key, set()).add(_job)
_PAIRS = frozenset(map(stems, _OPPOSITES.split(",")))


def is_alternative(key: str) -> bool:
    return key in _JOBS


def are_alternatives(one: str, other: str) -> bool:
    return one in _JOBS and other in _JOBS and not _JOBS[one].isdisjoint(_JOBS[other])


def are_different_aspects(ours: set[str], theirs: set[str]) -> bool:
    """Whether one names, say, a language or a time zone, and the other does not."""
    for one, other in ((ours, theirs), (theirs, ours)):
        if any(key.startswith(_REGIONS) for key in other):
            other = other | stems("zone")
        if any(one & aspect & _ASPECT_ONLY and not other & aspect for aspect in _ASPECTS):
            return True
    return False


def are_opposites(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if len(short) > 2 and long.endswith(short) and long[: -len(short)] in _NEGATING_PREFIXES:
        # These only look like opposites, or are two steps of one plan.
        return short not in ("install", "connect", "put", "play", "port", "form", "lin", "cover")
    return frozenset((one, other)) in _PAIRS
