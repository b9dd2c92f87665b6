# The Python package. The build folder's site-packages/ has a copy that works uninstalled.
python_sources = python/starpu_incremental/__init__.py python/starpu_incremental/py.typed \
	python/starpu_incremental/_grid.py python/starpu_incremental/_kernel.py \
	python/starpu_incremental/_loop.py python/starpu_incremental/_native.py \
	python/starpu_incremental/_operands.py python/starpu_incremental/_runtime.py
EXTRA_DIST += $(python_sources) python/declare.py

if BUILD_PYTHON
packagedir = $(PYTHON_SITE)/starpu_incremental
package_DATA = $(python_sources) python/_declarations.py
python_copies = $(python_sources:python/%=site-packages/%)
python_built = $(python_copies) site-packages/starpu_incremental/_declarations.py
noinst_DATA += $(python_built)
CLEANFILES += $(python_built) python/_declarations.py

$(python_copies): site-packages/%: python/%
	$(AM_V_at)$(MKDIR_P) $(@D) && cp -f $< $@

# $(call declare,FOLDER): the libraries' folder, as seen from the package's.
declare = $(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(CC) -E $(AM_CPPFLAGS) $(KIT_CPPFLAGS) $(CPPFLAGS) -o $@.i \
		$(srcdir)/codelets/include/starpu_incremental_grid.h && \
	$(PYTHON) $< $@ '$(1)/libstarpu-incremental-grid.so.$(SOVERSION)' <$@.i >/dev/null && rm $@.i
python/_declarations.py: python/declare.py $(include_HEADERS) Makefile
	$(call declare,$(shell realpath -ms --relative-to='$(packagedir)' '$(libdir)'))
site-packages/starpu_incremental/_declarations.py: python/declare.py $(include_HEADERS) Makefile
	$(call declare,../../.libs)
endif
