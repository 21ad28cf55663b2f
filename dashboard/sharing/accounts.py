"""Whether the account in a provider's token may enter."""

import time
from collections.abc import Mapping
from typing import Any

from dashboard.sharing.entrance import not_listed
from dashboard.sharing.notice import Link, Refusal
from dashboard.sharing.people import People, domain_of
from dashboard.sharing.sign_ins import SignIn
from engine.workspace import normalised

# Anyone can make a personal account here for an address of theirs, and keep it after losing the
# address. Only an account that an organisation manages has the claim `hd`, with its domain.
_GOOGLE = ("https://accounts.google.com", "accounts.google.com")


def sign_in_of(claims: Mapping[str, Any], provider_sign_out: str, way_on: Link) -> SignIn:
    """From the claims of a checked ID token. A refusal offers `way_on`."""
    email = claims.get("email")
    name = normalised(email) if isinstance(email, str) else ""
    if not domain_of(name):
        raise Refusal(
            "This account has no e-mail address",
            "People are admitted by e-mail address, and the provider gave none. Add one to your "
            "account, or ask whoever runs the provider to put the claim 'email' in the ID token.",
            way_on,
        )
    # Some providers never say whether an address is verified, and some say it as text.
    verified = claims.get("email_verified")
    if verified is not None and str(verified).lower() not in ("true", "1"):
        raise Refusal(
            "Your address is not verified",
            f"The provider has not confirmed that {name} is yours. Verify it there, and sign in "
            "again.",
            way_on,
        )
    is_managed = normalised(str(claims.get("hd", ""))) == domain_of(name)
    # Not `exp`: that is the time to accept the token in, often five minutes.
    ends_at = claims.get("session_expiry")
    return SignIn(
        name,
        since=time.time(),
        domain_vouched=is_managed or claims.get("iss") not in _GOOGLE,
        ends_at=ends_at if isinstance(ends_at, int | float) else None,
        provider_sign_out=provider_sign_out,
    )


def check_listed(sign_in: SignIn, people: People, way_on: Link) -> None:
    """Raise a `Refusal` unless an entry admits it."""
    name, entry = sign_in.name, people.entry_for(sign_in.name)
    if entry is None:
        raise not_listed(name, way_on)
    if entry != name and not sign_in.domain_vouched:
        raise Refusal(
            "This is a personal Google account",
            f"{name} is not an account that {domain_of(name)} manages. Use your work account, or "
            "ask whoever runs this dashboard to add your full address.",
            way_on,
        )
