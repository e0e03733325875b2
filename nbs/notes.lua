-- A Quarto filter that reads the comments of a notebook's code cells.
--
--   # Figure: the caption of the cell's picture
--   # Alt: its alternative text
--
-- A long note continues on lines that start "#   ". A cell that opens with "# Figure:" has its code
-- folded. nbdev takes the line "#| exports" off a cell, and the text refers to it, so it is put back.

local KINDS = { Figure = true, Alt = true }

-- The notes by kind, and the code without them.
local function read_notes(source)
  local notes, code, open = {}, {}, nil
  for line in (source .. "\n"):gmatch("(.-)\n") do
    local kind, text = line:match("^# (%a+): (.*)")
    if KINDS[kind] then
      open, notes[kind] = kind, text
    elseif open and line:match("^#   ") then
      notes[open] = notes[open] .. " " .. line:match("^#%s+(.*)")
    else
      open = nil
      table.insert(code, line)
    end
  end
  return notes, table.concat(code, "\n"):match("^\n*(.-)%s*$")
end

local function html(text)
  return pandoc.RawBlock("html", text)
end

-- A caption is Markdown, so it may hold mathematics and code.
local function sentence(text)
  return pandoc.Plain(pandoc.utils.blocks_to_inlines(pandoc.read(text, "markdown").blocks))
end

local function folded(class, summary, blocks)
  local opening = { html('<details class="' .. class .. '"><summary>'), sentence(summary) }
  return pandoc.Blocks(opening) .. { html("</summary>") } .. blocks .. { html("</details>") }
end

-- Give every picture among the outputs its alternative text, and put the caption under the last.
local function describe(outputs, notes)
  local last
  for i, output in ipairs(outputs) do
    outputs[i] = output:walk({
      Image = function(image)
        last, image.attributes["fig-alt"] = i, notes.Alt
        return image
      end,
    })
  end
  if last and notes.Figure then
    local caption = pandoc.Div(sentence(notes.Figure), { class = "figure-caption", role = "note" })
    outputs:insert(last + 1, caption)
  end
  return outputs
end

function Div(cell)
  local code = cell.content[1]
  if not (cell.classes:includes("cell") and code and code.t == "CodeBlock") then
    return nil
  end
  if code.attributes["code-summary"] == "Exported source" then
    code.attributes["code-summary"], code.attributes["code-fold"] = nil, nil
    code.text = "#| exports\n" .. code.text
    cell.classes:insert("exported")
    return cell
  end
  local opening = code.text:match("^# (%a+): ")
  local notes, rest = read_notes(code.text)
  if not next(notes) then
    return nil
  end
  code.text = rest
  local outputs = describe(pandoc.Blocks({ table.unpack(cell.content, 2) }), notes)
  local listing = pandoc.Blocks({ code })
  if opening == "Figure" then
    cell.content = folded("code-fold", "Code for the figure", listing) .. outputs
  else
    cell.content = listing .. outputs
  end
  return cell
end
