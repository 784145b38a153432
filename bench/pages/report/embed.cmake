# Writes page.inc: the page's style sheet, Chart.js and our own script, each as a C string.

function(append_string name text)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  file(APPEND page.inc "static const char ${name}[] = \"${bytes}\";\n")
endfunction()

# A page on disk cannot import files, so the modules become one, which ends with the one that starts it.
file(GLOB modules ${PAGE}/*.js)
list(REMOVE_ITEM modules ${PAGE}/main.js)
set(script "")
foreach(module ${modules} ${PAGE}/main.js)
  file(READ ${module} text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
  string(APPEND script "${text}")
endforeach()
file(READ ${PAGE}/style.css style)
file(READ ${CHART_JS} chart)

file(WRITE page.inc "")
append_string(PAGE_STYLE "${style}")
append_string(CHART_SCRIPT "${chart}")
append_string(PAGE_SCRIPT "${script}")
