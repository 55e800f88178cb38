#!/usr/bin/env bash
# Shows trimtab at work on a sandbox cluster and a local git repository.
# "make demo" builds the programs and runs this; ONCE=1 exits at the end.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
bin=${BIN:-$root/bin}
dir=$(mktemp -d "${TMPDIR:-/tmp}/trimtab-demo.XXXXXX")
pids=()

stop() {
	trap '' INT TERM
	for pid in ${pids[@]+"${pids[@]}"}; do
		kill "$pid" 2>/dev/null && wait "$pid" || true
	done
	rm -rf "$dir"
}
trap stop EXIT
trap 'exit 0' INT TERM

# start LOG COMMAND... runs a command until the demo ends. Job control keeps
# Ctrl-C from it, so that the daemon can be stopped before its cluster.
start() {
	set -m
	"${@:2}" >"$dir/$1" 2>&1 </dev/null &
	set +m
	pids=("$!" ${pids[@]+"${pids[@]}"})
}
say() { printf '\n== %s\n' "$*"; }
show() {
	printf '$ %s\n' "$*"
	"$@"
}

# await PATTERN COMMAND... waits until a command's output matches.
await() {
	for _ in $(seq 900); do
		grep -Eq -- "$1" <<<"$("${@:2}" 2>&1)" && return
		kill -0 "${pids[@]}" 2>/dev/null || break
		sleep 0.2
	done
	echo "Gave up waiting for '$1' from: ${*:2}" >&2
	tail -n 20 "$dir"/*.log >&2
	exit 1
}

push() {
	git add --all
	git commit --quiet --message "$1"
	git push --quiet origin main
	commit=$(git rev-parse HEAD)
	echo "Pushed ${commit:0:12}: $1"
}

# reported APP waits until the status branch says that the last push is healthy.
reported() { await "health: Healthy.*revision: \"?$commit" status_of "$1"; }
status_of() { git -C "$dir/platform.git" show "trimtab/status:trimtab/default/platform/$1.yaml" | tr '\n' ' '; }

say "Starting a sandbox cluster: a real API server and controllers, with simulated pods"
kubectl=$("$bin/trimtab-sandbox" tool kubectl)
"$bin/trimtab-sandbox" tool kube-apiserver >/dev/null
"$bin/trimtab-sandbox" tool kube-controller-manager >/dev/null
tools="$bin:$(dirname "$kubectl")"
export PATH="$tools:$PATH" KUBECONFIG="$dir/sandbox/kubeconfig" KUBECACHEDIR="$dir/kubectl"
start sandbox.log trimtab-sandbox --dir "$dir/sandbox"
await 'is ready' cat "$dir/sandbox.log"

say "Making a git repository from examples/many-apps, and running the daemon on it"
git init --quiet --bare --initial-branch=main "$dir/platform.git"
cp -R "$root/examples/many-apps" "$dir/platform"
cd "$dir/platform"
git init --quiet --initial-branch=main
git remote add origin "$dir/platform.git"
git config user.name demo
git config user.email demo@example.com
git config commit.gpgsign false
git config push.default current
git config core.hooksPath /dev/null
push "Add the platform"
echo "\$ trimtab run file://$dir/platform.git --interval 1s &"
start trimtab.log trimtab run "file://$dir/platform.git" --interval 1s --state-dir "$dir/state" --listen 127.0.0.1:0
for app in infrastructure api web worker; do reported "$app"; done
show trimtab list

say "A commit is deployed"
sed 's/nginx:1.27/nginx:1.28/' "$root/examples/many-apps/apps/web/deployment.yaml" >apps/web/deployment.yaml
show trimtab diff "$dir/platform" --name platform || [ $? = 1 ]
push "Move web to nginx 1.28"
reported web
show kubectl --namespace demo get deployment web --output wide

say "A hand edit is repaired"
show kubectl --namespace demo scale deployment web --replicas 9
await repaired cat "$dir/trimtab.log"
grep repaired "$dir/trimtab.log"
await '^2 2$' kubectl --namespace demo get deployment web --output 'jsonpath={.spec.replicas} {.status.readyReplicas}'
show kubectl --namespace demo get deployment web

say "A removal is pruned"
show git rm --quiet -r apps/worker
push "Remove the worker"
await 'worker: removed' git -C "$dir/platform.git" log trimtab/status
grep pruned "$dir/trimtab.log"
show kubectl --namespace demo get deployments

say "Git has heard back"
git fetch --quiet origin
show git --no-pager log --oneline origin/trimtab/status
show git --no-pager show origin/trimtab/status:trimtab/default/platform/web.yaml

say "The dashboard shows all this as it happens. This link signs you in, once:"
sed -n 's/.* link=//p' "$dir/trimtab.log"
[ -z "${ONCE:-}" ] || { echo "With ONCE=1, the daemon stops here, and its link with it."; exit 0; }
echo "After that it asks for the token in $dir/state/trimtab.token"

say "Still running. In another terminal, try:"
cat <<NEXT
  export KUBECONFIG="$KUBECONFIG" PATH="$tools:\$PATH"
  cd "$dir/platform"
  \$EDITOR apps/api/deployment.yaml      # change it, or break it
  trimtab diff . --name platform
  git commit -am "Try it" && git push
  trimtab status api
  kubectl --namespace demo delete service web

The daemon's log follows. Ctrl-C stops everything and removes the files.

NEXT
tail -n 0 -f "$dir/trimtab.log" &
pids=("$!" "${pids[@]}")
wait "${pids[1]}"
