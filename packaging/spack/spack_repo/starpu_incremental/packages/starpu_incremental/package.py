from pathlib import Path
from typing import List

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import (EnvironmentModifications, conflicts, default_args, depends_on, extends, license, variant,
                           version)


class StarpuIncremental(AutotoolsPackage):  # type: ignore[misc]  # Spack is not there to be checked
    """A StarPU scheduling policy that learns each device's speed while the program runs, with
    hybrid codelets, self-sizing loops and halo grids."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("LGPL-2.1-or-later")

    version("main", branch="main")

    variant("opencl", default=True, description="Codelets, loops and grids on OpenCL devices")
    variant("cuda", default=False, description="Codelets, loops and grids on CUDA devices")
    variant("mpi", default=True, description="Grids on several machines")
    variant("fxt", default=False, description="Traces")
    variant("hdf5", default=False, description="Grids' output for ParaView")
    variant("apps", default=False, description="The applications, and CSV files in incr predict")
    variant("python", default=False, description="The Python package")

    with default_args(type="build"):
        depends_on("c")
        depends_on("autoconf")
        depends_on("automake")
        depends_on("libtool")
        depends_on("m4")
        depends_on("pkgconfig")
        depends_on("help2man")

    # The policy works only in programs that use this very StarPU.
    depends_on("starpu@1.4:+shared~simgrid", type=("build", "link", "run"))
    for option in ("opencl", "cuda", "mpi", "fxt"):
        depends_on(f"starpu+{option}", when=f"+{option}")
        depends_on(f"starpu~{option}", when=f"~{option}")
    depends_on("hwloc")
    depends_on("jansson")
    depends_on("libffi")
    depends_on("xxhash@0.8:")
    depends_on("ocl-icd+headers", when="+opencl")
    depends_on("cuda", when="+cuda")
    depends_on("mpi", when="+mpi")
    depends_on("hdf5", when="+hdf5")
    depends_on("hdf5~mpi", when="+hdf5~mpi")
    with default_args(when="+apps"):
        depends_on("libcsv")
        depends_on("libpng")
        depends_on("openblas")
    depends_on("clblast", when="+apps+opencl")
    extends("python", when="+python")
    with default_args(when="+python", type=("build", "run")):
        depends_on("python@3.9:")
        depends_on("py-cffi")
        depends_on("py-numpy@1.21:")

    conflicts("^starpu@:1.4.9", when="+cuda ^cuda@13:", msg="StarPU aborts in CUDA 13's cuSOLVER before 1.4.10")
    for option in ("apps", "hdf5", "python"):
        conflicts(f"+{option}", when="~opencl~cuda", msg="it needs a StarPU with OpenCL or CUDA")

    def configure_args(self) -> List[str]:
        # Nothing is taken from the system unasked.
        args = ["--without-chartjs"]
        if self.spec.satisfies("+apps"):
            # This OpenBLAS has LAPACKE inside it, and no lapacke.pc.
            blas = self.spec["openblas"]
            libraries = blas.libs.ld_flags + (" -lclblast" if self.spec.satisfies("+opencl") else "")
            args += ["--enable-apps", f"BLAS_CFLAGS={blas.headers.include_flags}", f"BLAS_LIBS={libraries}"]
        else:
            args += ["--disable-apps", "ac_cv_lib_csv_csv_parse=no"]
        args.append("--with-hdf5" if self.spec.satisfies("+hdf5") else "--without-hdf5")
        if self.spec.satisfies("+python"):
            python = self.spec["python"]
            site = Path(self.prefix, python.package.purelib)
            return [*args, f"PYTHON={python.command.path}", f"--with-python-site={site}"]
        return [*args, "PYTHON=false"]

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        env.set("STARPU_SCHED_LIB", str(Path(self.prefix, "lib", "libstarpu-incremental.so")))
