# Installing and distributing. Whatever is installed is first put in its place under $(B).
.PHONY: install uninstall dist distcheck
ROOT = $(DESTDIR)$(prefix)
PACKAGE = hprof-$(VERSION)

CMAKE_FILES = $(addprefix $(B)/lib/cmake/hprof/,hprofConfig.cmake hprofConfigVersion.cmake)
$(CMAKE_FILES): $(B)/lib/cmake/hprof/%: $(srcdir)/packaging/%
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

# A cross-compiled hprof cannot be asked for its completions.
COMPLETIONS = $(if $(BINUTILS),,$(addprefix $(B)/share/,bash-completion/completions/hprof \
    zsh/site-functions/_hprof fish/vendor_completions.d/hprof.fish))
$(COMPLETIONS): $(B)/share/%: $(B)/bin/hprof
	@mkdir -p $(@D)
	$< completions $(firstword $(subst -, ,$(subst /, ,$*))) >$@

all: $(CMAKE_FILES) $(if $(filter yes,$(ANALYZER)),$(COMPLETIONS))

# Each word is SOURCE:DESTINATION.
BUILT = $(foreach file,$(RUNTIME_FILES) $(CMAKE_FILES) $(if $(filter yes,$(ANALYZER)),$(B)/bin/hprof $(COMPLETIONS)), \
    $(file):$(file:$(B)/%=%))
copied = $(foreach file,$(call sources,$1),$(srcdir)/$(file):$2/$(file:man/%=%))
INSTALLED = $(BUILT) $(foreach section,1 3 5 7,$(call copied,man/*.$(section),share/man/man$(section))) \
    $(call copied,README.md CONTRIBUTING.md LICENSE COPYING COPYING.MIT docs/*.*,share/doc/hprof) \
    $(foreach file,$(shell cd $(srcdir) && find examples -type f ! -name '.*'),$(srcdir)/$(file):share/hprof/$(file))

# install -D would make folders by the umask, and a course share must be readable by all.
install: all
	umask 022 && for pair in $(INSTALLED); do \
	    if test -x $${pair%:*} && test $${pair##*.} != so; then mode=755; else mode=644; fi; \
	    install -D -m $$mode $${pair%:*} "$(ROOT)/$${pair#*:}" || exit; done
	$(call link_lib64,"$(ROOT)")
ifeq ($(ANALYZER),yes)
	umask 022 && $(call link_aliases,"$(ROOT)")
endif

uninstall:
	for pair in $(INSTALLED); do rm -f "$(ROOT)/$${pair#*:}"; done
	for folder in lib lib/cmake share share/doc; do rm -rf "$(ROOT)/$$folder/hprof"; done

dist:
	sh $(srcdir)/packaging/source-tarball $(srcdir) $(PACKAGE)

# DISTCHECK_TESTS= leaves out the tests.
DISTCHECK_TESTS = check
distcheck: dist
	+CC='$(CC)' CFLAGS='$(CFLAGS)' CPPFLAGS='$(CPPFLAGS)' LDFLAGS='$(LDFLAGS)' \
	    sh $(srcdir)/packaging/distcheck $(PACKAGE).tar.gz $(DISTCHECK_TESTS)
