# Writes the man page `manual`.gz from what `program` says under --help, so the two cannot differ.

function(ask_for_help result)
  execute_process(COMMAND ${program} ${ARGN} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" text "${text}")
  # Headings; then examples; then the rows of lists, whose two columns are parted by several blanks.
  string(REGEX REPLACE "\n\n([A-Z][A-Za-z ]*):\n" "\n.SS \\1\n" text "${text}")
  string(REGEX REPLACE "\n  (shale [^\n]*)" "\n.IP\n.EX\n\\1\n.EE" text "${text}")
  string(REGEX REPLACE "\n  ([^ \n]+( [^ \n]+)*)[ \n] +" "\n.TP\n\\\\fB\\1\\\\fP\n" text "${text}")
  string(REPLACE "\n\n" "\n.PP\n" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

ask_for_help(overview)
file(WRITE ${manual}
  ".TH SHALE 1\n.SH NAME\nshale \\- a GPU in software\n.SH DESCRIPTION\n${overview}")

string(REGEX MATCHALL "\\\\fB[a-z]+" commands "${overview}")
list(TRANSFORM commands REPLACE "\\\\fB" "")
foreach(command ${commands})
  ask_for_help(help ${command})
  string(TOUPPER ${command} title)
  file(APPEND ${manual} ".SH SHALE ${title}\n${help}")
endforeach()
execute_process(COMMAND gzip -9 --no-name --force ${manual} COMMAND_ERROR_IS_FATAL ANY)
