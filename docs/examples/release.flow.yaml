# The first run fails. Once you confirm the dead end that it leaves, the next run avoids it.
version: "0.1.0"
name: release
steps:
  - id: notes
    type: deterministic
    memory:
      scope: script
      query: release notes
      budget:
        maxTokensIn: 500
    command: |
      lesson=$(printf %s "$RELAYFLOW_MEMORY" | grep -o '\[[0-9a-f]*\][^[]*no dist folder' | head -n 1 | cut -c 1-10)
      if [ -n "$lesson" ]; then
        mkdir -p dist && echo "Made the folder first, because of $lesson."
      fi
      test -d dist || { echo "error: there is no dist folder" >&2; exit 1; }
      echo "Version 1.0" > dist/notes.txt

  - id: announce
    type: deterministic
    dependsOn: [notes]
    command: cat dist/notes.txt
