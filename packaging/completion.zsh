#compdef loopscope
# loopscope itself says what may come next; cli/command_line/completion.hpp describes its answer.

local -a answer candidates
answer=("${(@f)$(${(Q)${words[1]/#\~\//$HOME/}} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")

if [[ $answer[1] == command* ]]; then
  local -i skipped=$((${answer[1]#* } + 1))
  shift $skipped words
  ((CURRENT -= skipped))
  _normal
  return
fi

compset -P 1 '--*='
case $answer[1] in
  files) _files ;;
  folders) _files -/ ;;
  words)
    # _describe takes WORD:DESCRIPTION, with backslashes and colons escaped.
    candidates=("${(@)answer[2,-1]//\\/\\\\}")
    candidates=("${(@)candidates//:/\\:}")
    candidates=("${(@)candidates/$'\t'/:}")
    _describe argument candidates
    ;;
esac
