from dataclasses import asdict

import penbot
from penbot.cli import options
from penbot.cli.messages import Results


def machines(as_json: options.Json = False) -> None:
    """List the machine profiles, what is stored for each, and likely ports. No port is opened."""
    from penbot.machine.calibration import stored_calibrations

    profiles, ports = [penbot.load_profile(name) for name in penbot.profile_names()], penbot.list_ports()
    stored, results = stored_calibrations(), Results(as_json)
    results.figures = {
        "machines": [profile.model_dump() for profile in profiles],
        "stored": {name: one.model_dump(include={"values", "confirmed"}) for name, one in stored.items()},
        "ports": [asdict(port) for port in ports],
    }
    if not as_json:
        width = max(len(profile.name) for profile in profiles)
        for profile in profiles:
            results.say(f"{profile.name:{width}}  {profile.description}")
        if stored:
            results.say("\nStored:")
        for name, one in stored.items():
            values = [f"{key} = {value}" for key, value in one.values.items()]
            results.say(f"  {name}: {', '.join(values + [f'confirmed {one.confirmed}'] * bool(one.confirmed))}")
        results.say("\nPorts:" if ports else "\nNo USB serial port is plugged in.")
        for port in ports:
            results.say(
                f"  {port.device}: {port.description}" + f"; for {', '.join(port.firmware)}" * bool(port.firmware)
            )
    results.finish()
