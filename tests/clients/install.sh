#!/bin/sh
# Install the real clients from npm into a folder of their own. The rig runs this when it needs to.
set -eu
[ $# -eq 1 ] || { echo "usage: $0 DIR" >&2; exit 2; }
script=$(cd "$(dirname "$0")" && pwd)/install.sh
mkdir -p "$1/bin"
cd "$1"

npm install --prefix . --ignore-scripts --no-audit --no-fund \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
    @github/copilot@1.0.102 opencode-ai@1.19.5

ln -sf "$(command -v node)" bin/node
ln -sf ../node_modules/.bin/codex ../node_modules/.bin/gemini ../node_modules/.bin/copilot bin/
# Without their install scripts, these clients' own launchers are only placeholders.
system=$(node -p 'process.platform + "-" + process.arch')
ln -sf "../node_modules/@anthropic-ai/claude-code-$system/claude" bin/
ln -sf "../node_modules/opencode-$system/bin/opencode" bin/

# The rig installs again when this script has changed.
cp "$script" installed-by.sh
