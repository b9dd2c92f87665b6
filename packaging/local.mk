# What is installed beside the programs and libraries. This comes after every program's local.mk.

pkgconfig_DATA += starpu-incremental.pc

# With the build folder in PKG_CONFIG_PATH, pkg-config prefers these: nothing need be installed.
uninstalled_pc_files = $(pkgconfig_DATA:.pc=-uninstalled.pc)
noinst_DATA = $(uninstalled_pc_files)
CLEANFILES += $(uninstalled_pc_files)
$(uninstalled_pc_files): %-uninstalled.pc: %.pc
	$(AM_V_GEN)$(SED) -e 's|^libdir=.*|libdir=$(abs_builddir)/.libs|' \
		-e 's|^includedir=.*|includedir=$(abspath $(srcdir))/codelets/include|' \
		-e 's|^runpath=.*|runpath=-Xlinker -rpath=$${libdir}$(OTHERS_RUNPATH)|' $< >$@

# See keep_policy.c. The "library" is a linker script that names the object.
keeper = keep-starpu-incremental
# ldconfig passes over a script with this comment.
keeper_script = echo '/* GNU ld script */ INPUT("$(1)/$(keeper).o")'
keeperdir = $(libdir)
keeper_DATA = .libs/$(keeper).o packaging/lib$(keeper).so
noinst_DATA += .libs/lib$(keeper).so
EXTRA_DIST += packaging/keep_policy.c
CLEANFILES += $(keeper_DATA)
.libs/$(keeper).o: packaging/keep_policy.c
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) $(CFLAGS) -fno-lto -fPIC -c -o $@ $<
.libs/lib$(keeper).so: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(call keeper_script,$(abs_builddir)/.libs) >$@
packaging/lib$(keeper).so: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(call keeper_script,$(libdir)) >$@

# Files that need their folders' names in full, which only make knows.
filled_variables = prefix bindir libdir includedir pkgconfigdir PACKAGE_VERSION USER_LIBS \
	PYTHON_SITE PYTHON_SITE_IS_KNOWN SOVERSION \
	STARPU_BINDIR STARPU_LIBDIR STARPU_SERIES STARPU_USER_CFLAGS STARPU_VERSION USER_RUNPATH
fill_in = $(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(SED) $(foreach name,$(filled_variables),-e 's|@$(name)@|$($(name))|g') $< >$@
EXTRA_DIST += packaging/modulefile.in packaging/cmake-config.in packaging/cmake-config-version.in

cmakedir = $(libdir)/cmake/$(PACKAGE)
cmake_DATA = packaging/$(PACKAGE)-config.cmake packaging/$(PACKAGE)-config-version.cmake
CLEANFILES += $(cmake_DATA) packaging/modulefile
$(cmake_DATA): packaging/$(PACKAGE)-%.cmake: packaging/cmake-%.in Makefile
	$(fill_in)

moduledir = $(datadir)/modulefiles/$(PACKAGE)
noinst_DATA += packaging/modulefile
packaging/modulefile: packaging/modulefile.in Makefile
	$(fill_in)
# A module without a version may be installed under the folder's name.
install-data-local: packaging/modulefile
	test ! -f '$(DESTDIR)$(moduledir)' || rm '$(DESTDIR)$(moduledir)'
	$(MKDIR_P) '$(DESTDIR)$(moduledir)'
	$(INSTALL_DATA) $< '$(DESTDIR)$(moduledir)/$(PACKAGE_VERSION)'
uninstall-local:
	rm -f '$(DESTDIR)$(moduledir)/$(PACKAGE_VERSION)'

# Each man page is its program's --help, whose second line says what the program does.
program_pages = $(bin_PROGRAMS:=.1)
command_pages = $(patsubst %,incr-%.1,$(incr_commands))
CLEANFILES += $(program_pages) $(command_pages)
if BUILD_MAN
man1_MANS = $(program_pages) $(command_pages)
endif
make_page = $(AM_V_GEN)$(srcdir)/packaging/make-man-page '$(HELP2MAN)' '$(PACKAGE_STRING)'
EXTRA_DIST += packaging/make-man-page
$(program_pages): %.1: %
	$(make_page) $@ ./$<
$(command_pages): incr-%.1: incr$(EXEEXT)
	$(make_page) $@ ./$< $*

dist_doc_DATA = README.md CHANGELOG.md COPYING
manualdir = $(docdir)/docs
dist_manual_DATA = $(wildcard $(srcdir)/docs/*.*)
# The manual links to them as ../examples.
example_patterns = *.c *.h *.cl *.cu *.cpp *.f90 *.py Makefile CMakeLists.txt
nobase_dist_doc_DATA = $(patsubst $(srcdir)/%,%,$(wildcard \
	$(foreach folder,examples examples/*,$(addprefix $(srcdir)/$(folder)/,$(example_patterns)))))

# The loader finds /usr/local/lib through its cache alone, and libtool leaves that stale.
install-exec-hook:
	@if test -z '$(DESTDIR)' && test '$(libdir)' = /usr/local/lib; then \
		PATH="$$PATH:/sbin" ldconfig || echo 'warning: run ldconfig as root' >&2; fi

install-data-hook:
	@test $(PYTHON_SITE_IS_KNOWN) = yes || \
		echo 'note: Python needs PYTHONPATH=$(PYTHON_SITE), which incr env and the module set'
	@case '$(realpath $(STARPU_LIBDIR))/' in '$(realpath $(srcdir))'/*) \
		echo 'warning: these programs need the StarPU in $(STARPU_LIBDIR),' >&2; \
		echo 'which is inside the source folder: they stop working if it is deleted.' >&2; \
		echo 'To install StarPU beside them: scripts/setup --prefix $(prefix)' >&2;; esac

uninstall-hook:
	test -z '$(PYTHON_SITE)' || rm -rf '$(DESTDIR)$(PYTHON_SITE)/starpu_incremental'
	-find '$(DESTDIR)$(pkglibdir)' '$(DESTDIR)$(docdir)' '$(DESTDIR)$(cmakedir)' \
		'$(DESTDIR)$(moduledir)' -type d -empty -delete 2>/dev/null

EXTRA_DIST += packaging/debian packaging/spack
# Packages for Debian's own StarPU, in debian/. They are built afresh from the tarball.
debian_sources = debian/$(distdir)
deb: dist
	rm -rf debian && mkdir debian
	tar -xf $(distdir).tar.gz -C debian
	cp -r $(debian_sources)/packaging/debian $(debian_sources)
	printf '%s (%s) unstable; urgency=medium\n\n  * %s\n\n -- %s  %s\n' $(PACKAGE) $(VERSION) \
		'See CHANGELOG.md.' "$$($(SED) -n 's/^Maintainer: //p' $(debian_sources)/debian/control)" \
		"$$(date -R)" >$(debian_sources)/debian/changelog
	cd $(debian_sources) && env -u MAKEFLAGS -u MAKELEVEL -u PKG_CONFIG_PATH dpkg-buildpackage -us -uc
	rm -rf $(debian_sources)
.PHONY: deb

# So that `make distcheck` builds against the same StarPU.
AM_DISTCHECK_CONFIGURE_FLAGS = --with-starpu=$(STARPU_SERIES) \
	PKG_CONFIG_PATH='$(STARPU_LIBDIR)/pkgconfig:$(PKG_CONFIG_PATH)'
