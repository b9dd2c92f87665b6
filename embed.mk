# Embeds files in programs at build time. List a file in EMBEDDED_FILES, then write
#
#     static const char text[] = {
#     #include "path/from/the/root/kernel.cl.inc"
#     };
#
# The array holds the file's bytes and a final zero.
EMBEDDED_FILES =
BUILT_SOURCES += $(EMBEDDED_FILES:=.inc)
CLEANFILES += $(EMBEDDED_FILES:=.inc)
EXTRA_DIST += $(EMBEDDED_FILES)

%.inc: %
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -to1 $< >$@.bytes && \
	{ $(SED) "s/ *\([0-7]\{3\}\)/'\\\\\1',/g" $@.bytes && echo 0; } >$@.tmp && \
	rm $@.bytes && mv $@.tmp $@
