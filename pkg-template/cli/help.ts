const MODEL = `--model ID       an id such as claude-opus-4-5, or a profile as JSON
                   (default: the model that the file names)`;

const FORMAT = `--format NAME    pi, ai-sdk, anthropic, openai-chat, openai-responses,
                   openai-agents, gemini, bedrock-converse, langchain, opencode,
                   opencode-2 or items (default: detected)`;

const OWN_OPTIONS = `--protect TOOL   keep this tool's results whole (may be repeated)
  --max-tokens N   the most that a request may hold
                   (default: the model's window less room for the reply)
  --max-bytes N    likewise (default: the provider's limit, where it is known)
  --max-images N   likewise`;

export const HELP = {
	secateur: `Secateur prunes an agent's history only when it pays.

Usage:
  secateur claude [ARGS...]   run Claude Code with pruning
  secateur codex [ARGS...]    run Codex with pruning
  secateur replay [PATH...]   what pruning would have done to your sessions
  secateur prune FILE         print what would be sent in place of a history
  secateur recall FILE        print something that was set aside
  secateur --version

Each command has its own --help. To look around: secateur replay --sample`,

	claude: `Usage: secateur claude [--preset NAME] [--shadow] [--] [ARGS...]

Runs "claude ARGS..." with our mod, and ends with one line of what was saved. It
uses no proxy, never touches your login, and edits none of your files.

  --preset NAME    careful, balanced (the default) or lean
  --shadow         change nothing that is sent, and say what would be saved

In the session, /secateur shows the context and /secateur help lists the rest.
Claude Code's own help: secateur claude -- --help`,

	codex: `Usage: secateur codex [--preset NAME] [--shadow] [--upstream URL] [--] [ARGS...]

Runs "codex ARGS..." behind a proxy on loopback, and ends with one line of what
was saved. It edits none of your files, and logs no request and no key.

  --preset NAME    careful, balanced (the default) or lean
  --shadow         change nothing that is sent, and say what would be saved
  --upstream URL   send the requests, with your key or login, to this base URL
                   (default: where Codex would have sent them)

Codex's own help: secateur codex -- --help`,

	replay: `Usage: secateur replay [PATH...] [options]

Shows the bill and the peak context of recorded sessions without pruning, under
three simple policies, and under each preset, and says which preset to use. It
calls no model and never writes to a session.

A PATH is a session of pi, Claude Code or Codex, opencode's export or its store,
a stored UIMessage[], a JSON array of messages, a request body, a folder of those,
or - for standard input. With no PATH it looks in ~/.pi/agent, ~/.claude, ~/.codex
and ~/.local/share/opencode, or where those programs' own variables say.

Options:
  ${MODEL}
  ${FORMAT}
  --preset NAME    the one to list sessions by, and the only one on the page
  ${OWN_OPTIONS}
  --options JSON   prune's protect, tools, limits, overhead, recall and
                   alternateRoles as one object; the flags above win
  --html FILE      also write a report with charts; it holds session text, so
                   only you may read it
  --json           print JSON in place of the table
  --sample         replay a generated session of our own making

Exit codes: 0 all replayed; 1 a file was skipped or none was found; 2 bad usage.`,

	prune: `Usage: secateur prune FILE [options]

Prints the history in FILE as it would be sent. FILE is a JSON array of messages,
a request body, a session file, or - for standard input. A request body comes back
as a request body with its other fields intact. Keep the whole history and pass
it each time: the output is for sending, not for storing.

Options:
  ${MODEL}
  ${FORMAT}
  --preset NAME    careful, balanced (default) or lean
  --recall         you offer the tool recall_history; see secateur recall --help
  --recall-name N  the same, under another name
  ${OWN_OPTIONS}
  --options JSON   prune's options as one object; the flags above win
  --mark           add cache markers, if the model takes them
  --report         print the report to standard error, as one line of JSON

Exit codes: 0 done; 1 unreadable input; 2 bad usage; 3 printed, but over a limit.`,

	recall: `Usage: secateur recall FILE (--id ID | --query TEXT) [options]

Answers a model's call to the recall tool from the whole history in FILE, which is
read as by "secateur prune". Prints { found, text, images, page, pages, hits } as
JSON. With several pages it adds "note", a line to show the model after the text.

Options:
  --id ID          the id that a stub or the digest gave
  --query TEXT     the passages that match best; with --id, in that original
  --lines A-B      with --id: only these lines, from 1
  --page N         default: 1
  --max-tokens N   the most that a page may take, from 100
  ${FORMAT}

Exit codes: 0 answered, found or not; 1 unreadable input; 2 bad usage.`,
};
