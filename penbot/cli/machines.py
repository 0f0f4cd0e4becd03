import json

import penbot
from penbot.cli import options


def machines(as_json: options.Json = False) -> None:
    """List the machine profiles that ship with penbot."""
    profiles = [penbot.load_profile(name) for name in penbot.profile_names()]
    if as_json:
        print(json.dumps({"machines": [profile.model_dump() for profile in profiles]}))
        return
    width = max(len(profile.name) for profile in profiles)
    for profile in profiles:
        print(f"{profile.name:{width}}  {profile.description}")
