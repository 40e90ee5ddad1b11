"""Which folder may include which."""

import re
from pathlib import PurePosixPath

# Each may include itself, those before it and the public API.
LAYERS = ["base", "syscalls", "logformat", "hashcheck", "preload", "tracer", "replayer",
          "workflows"]
# These see the library as its users do.
CLIENTS = ["cli", "examples", "bench"]
# A replay must not depend on how its log was made.
FORBIDDEN = [("replayer", "tracer/record"), ("tracer/control", "tracer/record")]

PUBLIC_API = "drec"
FOLDERS = [*LAYERS, *CLIENTS, "include", "tests"]
SUFFIXES = {".c", ".cc", ".h", ".inc", ".S"}
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*([<"])([^">\n]+)[">]', re.MULTILINE)


def sources(root):
    """The project's C, C++ and assembly files, from the root."""
    for top in sorted(root.iterdir()):
        if not top.name.startswith(".") and not (top / "CMakeCache.txt").exists():
            files = sorted(top.rglob("*")) if top.is_dir() else [top]
            yield from (file.relative_to(root) for file in files if file.suffix in SUFFIXES)


def objection(root, source, header, quoted):
    """Why `source` may not include `header`, or None."""
    home, target = source.parts[0], header.parts[0]
    if ".." in header.parts or header.is_absolute():
        return "includes are written from the root"
    if target == PUBLIC_API:
        return None
    if home == "include":
        standard = not quoted and re.fullmatch(r"[a-z_]+", str(header))
        return None if standard else "the public API includes only itself and the standard library"
    if target not in FOLDERS:
        own_file = home == "examples" and (root / source.parent / header).exists()
        return "includes are written from the root" if quoted and not own_file else None
    if home in CLIENTS:
        return None if target == home else "a client includes only the public API and itself"
    if target not in LAYERS[:LAYERS.index(home) + 1]:
        return f"{target} does not come before {home}"
    for user, used in FORBIDDEN:
        if source.is_relative_to(user) and header.is_relative_to(used):
            return f"{user} must not know of {used}"
    return None


def violations(root):
    for source in sources(root):
        if source.parts[0] not in FOLDERS:
            yield f"{source}: its folder has no place in the include order"
        elif source.parts[0] != "tests":
            for opening, header in INCLUDE.findall((root / source).read_text()):
                if why := objection(root, source, PurePosixPath(header), opening == '"'):
                    yield f"{source} includes {header}: {why}"
