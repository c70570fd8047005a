# Whether programs written against the last release still work.

RELEASE := 15b903d
SEMVER_CHECKS_VERSION := 0.51.0
SEMVER_CHECKS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/framepick/semver-checks-$(SEMVER_CHECKS_VERSION)
.PHONY: test-compatibility

# Unoptimised, it compiles in a fraction of the time.
$(SEMVER_CHECKS)/bin/cargo-semver-checks:
	cargo install --debug --locked --root $(SEMVER_CHECKS) --config profile.dev.debug=false \
		--config 'profile.dev.package."*".opt-level=0' cargo-semver-checks@$(SEMVER_CHECKS_VERSION)

test-compatibility: toolchain $(SEMVER_CHECKS)/bin/cargo-semver-checks
	@$(PIP) griffe
	$(PYTHON) -m griffe check framepick --search python --against $(RELEASE)
	$(SEMVER_CHECKS)/bin/cargo-semver-checks semver-checks --package framepick --default-features \
		--baseline-rev $(RELEASE) --release-type minor
