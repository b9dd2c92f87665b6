from spack_repo.builtin.build_systems.generic import Package

from spack.package import InstallError, Prefix, Spec, license, version


class Libcsv(Package):  # type: ignore[misc]  # Spack is not there to be checked
    """A small CSV parser. Spack has no recipe for it, so this stands for the system's copy."""

    has_code = False

    license("LGPL-2.1-or-later")

    version("3.0.3")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        raise InstallError("install libcsv with the system's packages, and list it as an external in packages.yaml")
