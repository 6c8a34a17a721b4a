"""An HAProxy configuration that sends each suggest call to a node that has its shard."""

from collections.abc import Iterator

from foretype.cluster import Address, Cluster
from foretype_node.cluster.character_map import character_map
from foretype_node.settings import Settings

CHARACTER = "[0-7].|[CD]...|E.....|F......."  # one character of UTF-8, in hexadecimal
TEXT_IN_BODY = """'req.body,regsub("^.*(query=|(query|prefix|text).: ?.)",)'"""

FRONT = """\
# Made by `foretype balancer`, for HAProxy 2.6 or newer. Make it again when shards.yaml changes.

defaults
    mode http
    balance leastconn
    http-reuse always
    timeout connect 300ms
    # A node may itself wait for another shard, and is given a little longer than that.
    timeout server {try_ms}ms
    timeout client 60s
    timeout http-request 5s
    timeout http-keep-alive 60s
    # A suggest call changes nothing, so any failure is tried again on another node.
    retries 8
    retry-on all-retryable-errors
    option redispatch 1
    # A call with a body can be routed, and tried again, only once all of it is here.
    option http-buffer-request
    # At a reload, a visitor's open connection is closed after a reply, and never under a request.
    option idle-close-on-response
    option httpchk GET /readyz
    # By the end of a call's first try, checks have taken every frozen node out.
    timeout check {check_ms}ms
    default-server inter {interval_ms}ms fall 1 rise 1{resolving}

frontend foretype
    bind {bind}
    # Each node is scraped by itself, and visitors have no business there.
    http-request deny deny_status 404 if {{ path,url_dec -m beg /metrics }}
"""
ROUTING = """
    # The shard is the CRC-32 of the first two characters, folded. The table at the end of this
    # file says what replaces a character (after a slash) and whether the route ends (a point).
    # A call that is routed wrongly costs one more hop, and gets the same answer.
    http-request set-var(req.text) url_param(q)
    # With `serve --compat`, the text follows its name in the body.
    http-request set-var(req.text) {in_body} if METH_POST
    http-request set-var(req.typed) var(req.text),url_dec(1),bytes(0,8),hex
    http-request set-var(req.one) 'var(req.typed),regsub("^({character}).*","\\1")'
    http-request set-var(req.two) 'var(req.typed),regsub("^({character})({character})?.*","\\2")'
    http-request set-var(req.as_one) "str(1:),concat(,req.one),map_beg(${{.FILE}})"
    http-request set-var(req.as_two) "str(2:),concat(,req.two),map_beg(${{.FILE}})"
    http-request set-var(req.one) var(req.one),concat(,req.as_one),word(-1,/)
    http-request set-var(req.two) var(req.two),concat(,req.as_two),word(-1,/)
    http-request set-var(req.route) var(req.one),concat(,req.two),field(1,.)
    http-request set-var(req.route) 'var(req.route),regsub("(..)","%\\1",g),url_dec'
    http-request set-var(req.shard) var(req.route),crc32,mod({shards})
    use_backend shard-%[var(req.shard)] if {{ str(shard-),concat(,req.shard),nbsrv gt 0 }}
    use_backend any if {{ nbsrv(any) gt 0 }}
    default_backend last-resort
"""
LAST_RESORT = """
# Patient checks, so that a cluster whose nodes are all slow is still asked.
backend last-resort
    retries 3
    timeout server {patience_ms}ms
    timeout check {patience_ms}ms
"""
RESOLVERS = """
resolvers system
    parse-resolv-conf
"""
TABLE = """
# HAProxy reads a map only from a file. This file is its own map, so that there is one to deploy.
.if 0
{entries}
.endif
"""


def configuration(
    cluster: Cluster,
    bind: Address,
    shard_timeout: float = Settings.shard_timeout,
    *,
    follow_dns: bool = False,
) -> str:
    """Returns the file's text. `shard_timeout` is that of the nodes, in seconds.

    HAProxy's own resolver knows no hosts file and no search domain, so it is not the default.
    """
    shard_ms = max(round(shard_timeout * 1000), 50)
    interval_ms = min(shard_ms * 2 // 5, 500)
    times = {
        "try_ms": shard_ms + 50,
        "check_ms": shard_ms - interval_ms,
        "interval_ms": interval_ms,
    }
    # A node that is not there yet has no address, and one that is replaced gets another.
    resolving = " resolvers system init-addr libc,none" if follow_dns else ""
    return "".join(
        [
            FRONT.format(bind=_written(bind), resolving=resolving, **times),
            ROUTING.format(character=CHARACTER, in_body=TEXT_IN_BODY, shards=len(cluster.shards)),
            *(line + "\n" for line in _backends(cluster)),
            LAST_RESORT.format(patience_ms=4 * shard_ms),
            *(line + "\n" for line in _patiently_checked(cluster)),
            RESOLVERS if follow_dns else "",
            TABLE.format(entries="\n".join(map(" ".join, character_map()))),
        ]
    )


def _backends(cluster: Cluster) -> Iterator[str]:
    shards = cluster.shards
    for shard, replicas in enumerate(shards):
        yield f"\nbackend shard-{shard}"
        for number, node in enumerate(replicas):
            check = "check observe layer4 error-limit 1 on-error mark-down"
            yield f"    server s{shard}r{number} {_written(node)} {check}"
        yield "    # For calls that are under way when the last replica goes: the first that is up."
        following = (shard + 1) % len(shards)
        if following != shard:
            yield from _borrowed(cluster, following, " backup")
        for each in dict.fromkeys([following, shard]):
            for number, node in enumerate(shards[each]):
                name = f"s{each}r{number}"
                yield f"    server {name}-slow {_written(node)} track last-resort/{name} backup"
    yield "\n# Any node answers any call, if need be without the shard that is down.\nbackend any"
    for shard in range(len(shards)):
        yield from _borrowed(cluster, shard)


def _patiently_checked(cluster: Cluster) -> Iterator[str]:
    check = "check inter 500ms fastinter 250ms downinter 250ms fall 2"
    for shard, replicas in enumerate(cluster.shards):
        for number, node in enumerate(replicas):
            yield f"    server s{shard}r{number} {_written(node)} {check}"


def _borrowed(cluster: Cluster, shard: int, role: str = "") -> Iterator[str]:
    for number, node in enumerate(cluster.shards[shard]):
        name = f"s{shard}r{number}"
        yield f"    server {name} {_written(node)} track shard-{shard}/{name}{role}"


def _written(address: Address) -> str:
    return f"ipv6@{address.host}:{address.port}" if ":" in address.host else str(address)
