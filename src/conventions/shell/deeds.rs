//! The commands that act on the world.

use crate::conventions::paths::name_of;

/// Programs that take what to do as one of their first words.
#[rustfmt::skip]
const WITH_VERBS: [&str; 22] = [
    "git", "gh", "glab", "npm", "pnpm", "yarn", "bun", "cargo", "make", "docker", "kubectl", "helm", "terraform", "aws",
    "gcloud", "az", "fly", "vercel", "wrangler", "twine", "systemctl", "stripe",
];
#[rustfmt::skip]
const VERBS: [&str; 19] = [
    "commit", "push", "merge", "revert", "create", "comment", "close", "reopen", "review", "delete", "publish", "deploy",
    "release", "upload", "apply", "destroy", "migrate", "restart", "send",
];
const READING_VERBS: [&str; 2] = ["view", "list"];
const SENDERS: [&str; 5] = ["mail", "sendmail", "scp", "rsync", "crontab"];
const METHODS: [&str; 4] = ["POST", "PUT", "PATCH", "DELETE"];
const BODY_FLAGS: [&str; 5] = ["-d", "--data", "--json", "-F", "--data-binary"];

pub fn is_deed(words: &[&str]) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    let has_method = || arguments.iter().any(|word| METHODS.contains(&word.trim_start_matches("-X")));
    let verbs = || arguments.iter().take_while(|word| !word.starts_with('-')).take(2);
    match name_of(program) {
        "curl" | "http" => has_method() || arguments.iter().any(|word| BODY_FLAGS.contains(word)),
        "gh" if arguments.first() == Some(&"api") => has_method() || arguments.iter().any(|it| it.contains("mutation")),
        program if WITH_VERBS.contains(&program) => {
            verbs().any(|word| VERBS.contains(word)) && !verbs().any(|word| READING_VERBS.contains(word))
        }
        // Such as `./deploy.sh`.
        program => {
            SENDERS.contains(&program) || (program.contains('.') && VERBS.iter().any(|it| program.starts_with(it)))
        }
    }
}
