# docs/service.md describes these targets. ARGS are flags for both servers.

.PHONY: cluster lint-deploy

cluster: build
	@scripts/need.sh haproxy
	scripts/cluster.sh $(ARGS)

lint-deploy:
	@scripts/need.sh haproxy promtool systemd-analyze
	scripts/lint-deploy.sh
