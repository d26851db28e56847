# docs/dialects.md describes this target. ARGS may name the checks to run.

.PHONY: interop

interop: build
	@scripts/need.sh venv haproxy prometheus promtool
	python3 -m interop $(ARGS)
