//! Completions for shells. The usual generators know no flags with one dash and several letters.

use std::ffi::OsString;

use super::engines::LISTS;
use super::flag::{Flag, Takes};
use super::meshlets::KINDS;
use super::table::{PRESETS, flags};

const SHELLS: &str = "bash zsh fish powershell";
const COMMANDS: &str = "inspect compare completions manual";

pub(super) fn for_shell(words: &[OsString]) -> Result<Vec<String>, String> {
    let script = match words {
        [shell] if shell == "bash" => bash(),
        [shell] if shell == "zsh" => zsh(),
        [shell] if shell == "fish" => fish(),
        [shell] if shell == "powershell" => powershell(),
        _ => return Err("name one of bash, zsh, fish and powershell: completions SHELL".to_owned()),
    };
    Ok(script.lines().map(str::to_owned).collect())
}

/// The words that its value can be, with spaces between.
fn choices(flag: &Flag) -> Option<String> {
    match flag.takes {
        Takes::Value("NAME") => Some(PRESETS.map(|(name, _)| name).join(" ")),
        Takes::Optional("KIND") => Some(KINDS.map(|(name, _)| name).join(" ")),
        Takes::Optional("STATES") => Some("2 4".to_owned()),
        Takes::Value("LISTS") => Some(LISTS.map(|(name, _)| name).join(" ")),
        Takes::Value(names) if names.contains('|') => Some(names.replace('|', " ")),
        Takes::Classes | Takes::ClassesAndValue(_) => Some("color normal attrib".to_owned()),
        _ => None,
    }
}

fn each(line: impl Fn(&'static Flag) -> Option<String>) -> String {
    flags().filter_map(line).collect::<Vec<_>>().join("\n")
}

fn spellings(flag: &Flag, separator: &str) -> String {
    flag.spellings().collect::<Vec<_>>().join(separator)
}

fn bash() -> String {
    let cases = each(|flag| Some(format!("        {}) words='{}' ;;", spellings(flag, "|"), choices(flag)?)));
    let all = Vec::from_iter(flags().flat_map(Flag::spellings)).join(" ");
    format!(
        r#"_gltfpack_rs() {{
    local words=
    case $3 in
{cases}
        completions) words='{SHELLS}' ;;
    esac
    [[ $COMP_CWORD == 1 ]] && words='{COMMANDS}'
    [[ $2 == -* ]] && words='{all}'
    COMPREPLY=($(compgen -W "$words" -- "$2"))
}}
complete -o default -F _gltfpack_rs gltfpack-rs"#
    )
}

fn zsh() -> String {
    let specifications = each(|flag| {
        let help = flag.help.replace('\'', r"'\''").replace('[', r"\[").replace(']', r"\]");
        let value = match (flag.takes, choices(flag)) {
            (Takes::Optional(_) | Takes::Classes | Takes::ClassesAndValue(_), Some(words)) => {
                format!("::value:({words})")
            }
            (_, Some(words)) => format!(":value:({words})"),
            _ if flag.takes_path() => ":path:_files".to_owned(),
            (Takes::Value(_), _) => ":value: ".to_owned(),
            _ => String::new(),
        };
        Some(Vec::from_iter(flag.spellings().map(|spelling| format!("    '*{spelling}[{help}]{value}' \\"))).join("\n"))
    });
    format!(
        "#compdef gltfpack-rs\n[[ $words[2] == completions ]] && {{ compadd {SHELLS}; return }}\n_arguments \\\n{specifications}\n    '1::command:({COMMANDS})' \\\n    '*:model:_files'"
    )
}

fn fish() -> String {
    let lines = each(|flag| {
        let short = if flag.short.is_empty() { String::new() } else { format!(" -o {}", flag.short) };
        let value = match (flag.takes, choices(flag)) {
            (_, Some(words)) => format!(" -x -a '{words}'"),
            _ if flag.takes_path() => " -r".to_owned(),
            (Takes::Value(_), _) => " -x".to_owned(),
            _ => String::new(),
        };
        Some(format!("complete -c gltfpack-rs{short} -l {}{value} -d '{}'", flag.long, flag.help.replace('\'', r"\'")))
    });
    format!(
        "complete -c gltfpack-rs -n __fish_is_first_arg -a '{COMMANDS}'\n\
         complete -c gltfpack-rs -n '__fish_seen_subcommand_from completions' -x -a '{SHELLS}'\n{lines}"
    )
}

fn powershell() -> String {
    let words = each(|flag| Some(format!("        '{}'", spellings(flag, "', '"))));
    let commands = COMMANDS.replace(' ', "', '");
    format!(
        r#"Register-ArgumentCompleter -Native -CommandName gltfpack-rs -ScriptBlock {{
    param($word)
    @(
        '{commands}'
{words}
    ) | Where-Object {{ $word -and $_.StartsWith($word) }}
}}"#
    )
}
