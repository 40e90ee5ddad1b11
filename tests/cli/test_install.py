"""What a user gets from `cmake --install`, from the Debian package and from FetchContent.

With DREC_TEST_RELEASE set, as by scripts/release, the slow checks run too.
"""

import json
import os
import re
import shutil
import unittest
from pathlib import Path

from harness import DREC, DrecTest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(DREC).parent
for_release = unittest.skipUnless(os.environ.get("DREC_TEST_RELEASE"), "only for a release")
needs_dpkg = unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs dpkg-dev")

HOSTILE_NAME = "../a b;$(touch x)\"${CMAKE_VERSION}[\\"
HOSTILE_WORDS = ["", "a;b", "[", "c\\", "]", "\"${ARGC}", "$(touch x)", "--help", "\n",
                 "RECORD_OPTIONS"]
WRAPPED_TESTS = f"""
drec_add_test(NAME passes COMMAND later WORKING_DIRECTORY ${{CMAKE_SOURCE_DIR}})
drec_add_test(NAME hangs RECORD_OPTIONS --timeout 100ms COMMAND sleep 60)
drec_add_test(NAME [=[{HOSTILE_NAME}]=] COMMAND sh -c [[printf '<%s>' "$@"; exit 3]] sh
              {" ".join(f"[=[{chr(10)}{word}]=]" for word in HOSTILE_WORDS)})
add_executable(later IMPORTED)
set_target_properties(later PROPERTIES IMPORTED_LOCATION /bin/true)
"""
# A parent notes its settings ahead of drec, and compares them at its end.
WATCHFUL_PARENT = """
function(settings result)
  get_directory_property(options COMPILE_OPTIONS)
  set(${result} "${CMAKE_BUILD_TYPE} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE} ${options}
      ${CMAKE_CXX_STANDARD} ${CMAKE_EXE_LINKER_FLAGS} ${CMAKE_INSTALL_LIBDIR}" PARENT_SCOPE)
endfunction()
function(compare_settings)
  settings(now)
  if(NOT now STREQUAL at_first)
    message(FATAL_ERROR "${at_first} became ${now}")
  endif()
endfunction()
settings(at_first)
cmake_language(DEFER CALL compare_settings)
"""


class InstallTest(DrecTest):
    time_limit_s = 3000 if os.environ.get("DREC_TEST_RELEASE") else 300

    def output_of(self, *command, status=0, **how):
        process = self.spawn(command, **how)
        out, err = process.communicate(timeout=self.time_limit_s)
        self.assertEqual(process.returncode, status, (out + err).decode(errors="replace"))
        return out.decode()

    def configure_example(self, *settings):
        shutil.copytree(SOURCE / "examples/library", self.folder / "client")
        with open(self.folder / "client/CMakeLists.txt", "a") as lists:
            lists.write(WRAPPED_TESTS)
        self.output_of("cmake", "-S", "client", "-B", "built", "-G", "Ninja", *settings)

    def assert_example_works(self, drec):
        self.output_of("cmake", "--build", "built")
        tested = self.output_of("ctest", "--test-dir", "built", status=8)
        self.assertRegex(tested, r"example_library \.+ +Passed(?s:.*)passes \.+ +Passed")
        self.assertIn("2 tests failed out of 4", tested)
        hostile, *others = sorted((self.folder / "built").glob("*.drec"))
        self.assertEqual([log.name for log in others], ["date.drec", "hangs.drec"])
        self.assertEqual(self.output_of(drec, "replay", hostile, status=3),
                         "".join(f"<{word}>" for word in HOSTILE_WORDS))
        self.output_of(drec, "replay", others[1], status=124)


class Installed(InstallTest):
    def assert_program_works(self, prefix):
        drec = prefix / "bin/drec"
        self.output_of(drec, "cc", "cc", "-o", "hashed", SOURCE / "tests/cli/hashed/own_hash.c")
        self.output_of(drec, "record", "./hashed", "a")
        verified = json.loads(self.output_of(drec, "verify", "--json"))
        self.assertEqual(verified["verdict"], "faithful")
        self.assertIn("path", verified["hashes"])

    def package(self):
        self.output_of("cpack", "--config", BUILD / "CPackConfig.cmake")
        (package,) = self.folder.glob("*.deb")
        return package

    def test_a_moved_tree_records_and_serves_a_client(self):
        self.output_of("cmake", "--install", BUILD, "--prefix", "first")
        prefix = (self.folder / "first").rename(self.folder / "moved here")
        for file in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
            for place in SOURCE, BUILD, self.folder:
                self.assertNotIn(f"{place}/", file.read_text(), file)
        self.assertNotRegex(self.output_of("readelf", "-d", prefix / "bin/drec"), "R(UN)?PATH")
        self.assert_program_works(prefix)
        self.configure_example(f"-DCMAKE_PREFIX_PATH={prefix}")
        self.assert_example_works(prefix / "bin/drec")

    @needs_dpkg
    def test_the_unpacked_package_records_and_names_what_it_needs(self):
        package = self.package()
        self.output_of("dpkg-deb", "--extract", package, "a:b")
        prefix = self.folder / "a:b/usr"  # No list in the environment can hold this name.
        self.assert_program_works(prefix)
        for name in ("man/man1/drec.1.gz", "bash-completion/completions/drec", "doc/drec/copyright",
                     "zsh/vendor-completions/_drec", "fish/vendor_completions.d/drec.fish"):
            self.assertGreater((prefix / "share" / name).stat().st_size, 1000, name)

        self.assertEqual(self.output_of("dpkg-deb", "--field", package, "Package"), "drec\n")
        depends = re.findall(r"[^\s,]+", self.output_of("dpkg-deb", "--field", package, "Depends"))
        loaded = re.findall(r"NEEDED.*\[(lib.*)\]",
                            self.output_of("readelf", "-d", prefix / "bin/drec"))
        linked = re.findall(r"-l:(\S+)", next(prefix.rglob("drec.pc")).read_text())
        self.assertLess({"libseccomp.so.2", "libdw.so.1"}, set(loaded) & set(linked))
        owners = self.output_of("dpkg-query", "--search",
                                *(f"*/x86_64-linux-gnu/{name}" for name in {*loaded, *linked}))
        self.assertLessEqual(set(re.findall(r"(?m)^[^:]+", owners)), set(depends))

    def test_the_program_starts_without_a_shared_cxx_library(self):
        if "DREC_STATIC_DEPENDENCIES:BOOL=ON" not in (BUILD / "CMakeCache.txt").read_text():
            self.skipTest("this build asks for shared libraries")
        self.assertNotRegex(self.output_of("ldd", DREC), r"libstdc\+\+|libfmt")

    @for_release
    def test_lintian_accepts_the_package(self):
        self.output_of("lintian", "--fail-on", "error,warning", self.package())


class Subproject(InstallTest):
    def test_it_leaves_its_parent_alone_and_needs_no_test_package(self):
        (self.folder / "watch.cmake").write_text(WATCHFUL_PARENT)
        self.configure_example("-DDREC_GIT_URL=unused", f"-DFETCHCONTENT_SOURCE_DIR_DREC={SOURCE}",
                               f"-DCMAKE_PROJECT_count_calls_INCLUDE={self.folder}/watch.cmake",
                               "-DCMAKE_DISABLE_FIND_PACKAGE_doctest=ON")
        self.assertIn("Total Tests: 4", self.output_of("ctest", "--test-dir", "built", "-N"))
        self.assertIn("-o _deps/drec-build/drec ",
                      self.output_of("ninja", "-C", "built", "-t", "commands", "all"))
        self.output_of("cmake", "--install", "built", "--prefix", "nothing")
        for name in "built/compile_commands.json", "built/CPackConfig.cmake", "nothing":
            self.assertFalse((self.folder / name).exists(), name)

    @for_release
    def test_it_is_fetched_and_built(self):
        commit = self.output_of("git", "-C", SOURCE, "rev-parse", "HEAD").strip()
        self.configure_example(f"-DDREC_GIT_URL={SOURCE}", f"-DDREC_GIT_TAG={commit}")
        self.assert_example_works(self.folder / "built/_deps/drec-build/drec")
