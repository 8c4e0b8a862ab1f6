# loopscope itself says what may come next; cli/command_line/completion.hpp describes its answer.

function __loopscope_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex -- '^~/' $HOME/ $words[1])
    set -l answer ($program __complete $words[2..] "$typed" 2>/dev/null)
    set -l flag (string match --regex -- '^--[^=]*=' "$typed")
    set -l value (string replace --regex -- '^--[^=]*=' '' "$typed")

    set -l candidates
    switch "$answer[1]"
        case files
            # A command that has no completions gets fish's own, for paths.
            set candidates (complete --do-complete="__loopscope_path $value")
        case folders
            set candidates (__fish_complete_directories "$value")
        case words
            set candidates $answer[2..]
        case 'command *'
            set -e words[1..(math 1 + (string split ' ' $answer[1])[2])]
            complete --do-complete=(string join -- ' ' (string escape -- $words) "$typed")
    end
    string join -- \n "$flag"$candidates
end

complete --command loopscope --no-files --arguments '(__loopscope_complete)'
