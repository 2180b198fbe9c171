#!/bin/sh
':' /*
# A stand-in for an agent CLI. It writes its folder and its arguments to the file
# "seen" beside it, each ended by NUL. It is a script for sh and for Node alike, because an
# adapter may name either as the program that runs it.
if [ "$*" = --version ]; then
	echo "stand-in 1.0.0"
	exit
fi
printf '%s\0' "$(pwd -P)" "$@" >"${0%/*}/seen"
[ -t 0 ] || [ -z "$STAND_IN_AWAITS_PROMPT" ] && exit

# Without a terminal it speaks the Agent Client Protocol, up to the first prompt.
while IFS= read -r line; do
	id=${line#*\"id\":}
	case $line in
	*'"method":"session/prompt"'*) printf '%s' "$line" >"${0%/*}/prompted" && exit ;;
	*'"method":"session/new"'*) result='{"sessionId":"stand-in"}' ;;
	*'"method":"initialize"'*) result='{"protocolVersion":1}' ;;
	*) continue ;;
	esac
	printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%,*}" "$result"
done
exit
*/;
import("node:fs").then(({ writeFileSync }) => {
  const [, self, ...args] = process.argv;
  if (args.join(" ") === "--version") {
    console.log("stand-in 1.0.0");
  } else {
    console.log("stand-in");
    writeFileSync(self.replace(/[^/]*$/, "seen"), [process.cwd(), ...args, ""].join("\0"));
  }
});
