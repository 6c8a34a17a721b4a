"""Recognises what scanners and advertisers type into a search box.

A bare domain is no spam: on a web log, `amazon.com` is among the commonest queries.
"""

import re
from unicodedata import normalize

from foretype.text.characters import INVISIBLES

_SQL = r"""
    \b(and|or|xor|having|where)\b[ (]*(not\ )?['"]?[\d*+-]+['"]?(=|<>|!=)[ ('"]*[\w(]
  | \b(and|or)\ (?P<same>\d+)\ =\ (?P=same)\b
  | ['")]\ ?(and|or|xor|\|\||&&)[ (]*(['"]\w*['"]\ ?(=|like\b)|select\b|true\b\ ?(--|\#|$)|\w+\()
  | \bunion[ (]+(all\ )?select\ (null\b|\d|\*|@|\w+\ ?[,(]) | \(\ ?select\b[ (*].*\)
  | ['")]\ ?(order|group)\ by\ \d | \border\ by\ \d+\ ?(--|\#)
  | ;\ ?(drop\ table|delete\ from|insert\ into|exec\ \w+_|declare\ @|select\ [\w*]+(\(|\ from\b))
  | \b(sleep|pg_sleep|benchmark|extractvalue|updatexml|load_file|sysdate|chr|concat)\([\d(,)'"]
  | waitfor\ delay\ ' | dbms_pipe\. | information_schema\. | xp_cmdshell | @@\w{5}
  | ['"]\)*;?\ ?--(\ -|\ \w{4})?$ | \w'\#$ | /\*\*/ | /\*!\d | '"[()\\<>`] | ^\d?'"$
"""
_SHELLS_AND_FILES = r"""
    \.\.[/\\]\.\. | (^|[\s=/\\])\.\.[/\\] | /etc/(passwd|shadow|hosts|shells) | /proc/self/
  | [/\\](win|boot)\.ini\b | web-inf/ | /\.(env|git|aws|ssh)\b
  | \bwp-(login|config)\.php | /wp-(admin|content|includes)\b | /cgi-bin/ | \.(php|aspx?|jsp)\?\w+=
  | [;|&`]\ ?(nslookup\ |wget\ |curl\ (-|http)|ping\ -|cat\ /\w+/|whoami\b|uname\ -|echo\ \w+\$)
  | [;|&`]\ ?sleep\ \d+\ ?($|[;|&`\#]) | ;\ ?(id|ls\ -\w+)$ | \$\(\w+[ )] | `(id|ls|pwd)`
  | \b(eval|assert|exec|md5|phpinfo|base64_decode|gethostbyname|response\.write)\(
  | \b(system|print)\((['"$]|id\)|\w+\(|\d+\*)
  | \$\{[^}]*[}:] | \{\{.*\}\} | [\#%@]\{.*\} | \{%.*%\} | <%.*%> | \[\$(ne|gt|regex)\] | __proto__
  | %0[0ad] | %[c-f][0-9a-f]%[0-9a-f]{2} | (%[0-9a-f]{2}){3} | \\(x|u00)[0-9a-f]{2}
  | \b(bxss\.me|oastify\.com|burpcollaborator\.net|interact\.sh)\b | ^[=+@-](cmd\||\w{3,}\(.*\))
"""
_MARKUP = r"""
    </[a-z]\w*\ ?> | <[a-z]\w*[ /]+[\w:-]+\ ?= | <[a-z]+\ ?/> | <!(--|doctype|entity|\[cdata)
  | <\?(php|xml|=) | <(script|iframe|svg|img)\b
  | <(a|b|i|u|p|br|hr|h[1-6]|em|strong|div|span|style|html|body|title|form|input|marquee)>
  | \bon(error|load|click|focus|toggle|mouse[a-z]+)\ ?= | \b(alert|prompt|confirm)(\([\d'"d]|`)
  | \b(javascript|vbscript):[\w.]+[(/] | \bdata:\w+/\w+[;,] | \[/?(url|link|img)[=\]]
"""
_DOMAIN = r"""
    (?<![a-z0-9-])[a-z0-9-]+(\.|。|\ ?[(\[](\.|dot)[)\]]\ ?)
    (com|net|org|info|biz|xyz|top|vip|shop|site|online|club|link|bet|io|cc|co|me|ly|ru|cn|de|uk)
    (?![a-z0-9])
"""
_LINK = rf"""
    \b(https?|ftp|file|php|ldap|gopher)://\S | (?<![a-z0-9])(t\.me|wa\.me|bit\.ly|tinyurl\.com)/\w
  | \bwww\.[\w.-]+/\w | {_DOMAIN}/(\S*[?=]|[\w-]+/\w|\w+\.(php|html?|aspx?))
"""
_CONTACT = r"""
    (?<![a-z])(telegram|whatsapp|wechat|skype|kakao|tg)\W{0,3}@\ ?[a-z]\w{3}
  | (?<![a-z])(telegram|whatsapp|wechat|skype|kakao|qq|vx):[a-z_]*\d
  | (微信|薇信|威信|电报|飞机|加v|카톡|텔레|텔레그램|텔그)\ ?[:@]\ ?[a-z0-9_]{4}
  | (加微信?|加v|加qq?)\ ?[a-z0-9_]{5}
"""
_CAMPAIGN = r"""
    ^(\S+_)?(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d_\S*[a-z]\S*$ | ^[a-z]\S*_20\d\d(0[1-9]|1[0-2])[0-3]\d$
  | \b(utm_(source|medium|campaign|term|content)|gclid|fbclid|msclkid)=
"""
"""What a newsletter's or an advert's link puts in the box: `20110801_GOW3`."""
_PITCH = r"""
    [【】〖〗《》⟪⟫←-⇿─-➿⬀-⯿\U0001f000-\U0001faff] | .\bvisit\b
  | \b(click\ here|order\ now|buy\ now|no\ prescription|without\ prescription|best\ price)\b
  | \b(viagra|cialis|backlinks|followers|escorts?)\b | \b(buy|cheap)\b.*\b(at|on|from|online|www)\b
  | \b(online\ casino|casino\ bonus|slot\ gacor)\b | 网址|代开|代办|博彩|娱乐城|카지노|바카라|토토
"""
"""Beside a domain, these make an advert."""

_SPAM = re.compile(
    "|".join([_SQL, _SHELLS_AND_FILES, _MARKUP, _LINK, _CONTACT, _CAMPAIGN]), re.VERBOSE
)
_has_domain = re.compile(_DOMAIN, re.VERBOSE).search
_has_pitch = re.compile(_PITCH, re.VERBOSE).search
_may_be_spam = re.compile(r"[^\w\s]|_|加").search
_INVISIBLE = re.compile(f"[{INVISIBLES}]")


def is_spam(text: str) -> bool:
    """Whether a decoded query is a probe, markup, a link, an advert or a campaign's code."""
    if not _may_be_spam(text):
        return False
    text = normalize("NFKC", _INVISIBLE.sub("", text)).lower()
    return bool(_SPAM.search(text) or (_has_domain(text) and _has_pitch(text)))
