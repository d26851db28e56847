package subtitle

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"captions/internal/spacing"
)

// What it costs a reader when a line or a cue breaks at each kind of place.
const (
	afterSentence     = -0.5
	afterClause       = 0.4
	beforeConjunction = 1.2
	beforePreposition = 2.0
	betweenWords      = 3.0
	// betweenCharacters may well be inside a word, where words have no spaces.
	betweenCharacters = 4.0
	// insideName is between two capitalized words, or between a number and what it counts.
	insideName   = 5.0
	insidePhrase = 6.0
)

// A grammar lists the words of a language that show where its phrases start.
type grammar struct {
	conjunctions, prepositions []string
	// leaders belong to the word after them: articles, auxiliaries, subject pronouns.
	leaders []string
	// subjects do so only after a leader, as in "could you".
	subjects []string
	// trailers belong to the word before them.
	trailers []string
	// particles make a phrasal verb when they follow one of verbs, or when no noun follows.
	particles, verbs []string
}

var grammars = map[string]grammar{
	"en": {
		conjunctions: strings.Fields(`and but or nor so because although though while whereas if unless until when
			whenever where whether which who whose that what how why`),
		prepositions: strings.Fields(`about above across after against along among around as at before behind
			below besides between by despite during for from in into like near on onto over since than through throughout
			to toward towards under upon with within without`),
		leaders: strings.Fields(`a an the my your his its our their these those every each any some no another such
			am is are was were be been being have has had do does did will would shall should can could may might must
			not don't doesn't didn't isn't aren't wasn't weren't haven't hasn't won't can't couldn't wouldn't shouldn't
			i he she we they i'm i've i'd i'll he's she's it's we're we've we'll you're you've you'll they're they've
			that's there's let's very of mr mrs ms dr prof st`),
		subjects:  strings.Fields(`you it`),
		trailers:  strings.Fields(`of up out off down away back ago percent hundred thousand million billion me him us them`),
		particles: strings.Fields(`on in over through around along about by across`),
		verbs: strings.Fields(`go goes going gone went come comes coming came get gets getting got take takes taking
			took taken put puts putting turn turns turning turned carry carried keep keeps kept hold held move moved
			moving bring brings brought give gave given check checked look looked looking catch caught`),
	},
	"de": {
		conjunctions: strings.Fields(`und oder aber denn sondern weil dass wenn ob obwohl während als wie`),
		prepositions: strings.Fields(`an am auf aus bei beim durch für gegen in im mit nach ohne seit über um unter von
			vom vor zu zum zur zwischen`),
		leaders: strings.Fields(`der die das den dem des ein eine einen einem einer eines kein keine mein meine sehr`),
	},
	"es": {
		conjunctions: strings.Fields(`y e o u pero sino porque aunque que si cuando donde como mientras`),
		prepositions: strings.Fields(`a al con contra desde en entre hacia hasta para por según sin sobre`),
		leaders: strings.Fields(`el la los las un una unos unas mi tu su sus se me te le lo no ha han he muy
			de del`),
		trailers: strings.Fields(`de del`),
	},
	"fr": {
		conjunctions: strings.Fields(`et ou mais donc car que qui si quand lorsque parce comme où dont`),
		prepositions: strings.Fields(`à au aux avec chez dans depuis en entre par pendant pour sans sous sur vers`),
		leaders: strings.Fields(`le la les un une des ce cette ces mon ma mes son sa ses leur leurs je tu il elle on ils
			elles ne se a ont est sont très de du`),
		trailers: strings.Fields(`de du pas`),
	},
}

// Chinese has no spaces, so its words are looked for in the characters on either side of a break.
var (
	chineseConjunction = regexp.MustCompile(`^(但是|可是|不[过過]|然而|因[为為此]|所以|而且|[并並]且|或者|如果|[虽雖]然|` +
		`然[后後]|[于於]是|即使|只要|以及|同[时時]|[还還]是)`)
	chinesePreposition = regexp.MustCompile(`^([为為]了|[对對关關由][于於]|根[据據]|通[过過]|按照|除了|[随隨][着著]|` +
		`可以|已[经經]|正在|[没沒]有|[应應][该該]|需要|[这這那一][个個些种種]|[我你他她][们們]|[在把被从從跟和与與是])`)
	// chineseWord matches two characters that the patterns around it would part, though they are one word.
	chineseWord = regexp.MustCompile(`^([现現存正实實所自内內潜潛]在|[但可于於还還就也都不只总總或而要]是|[温溫共总總缓緩]和|` +
		`[参參]与|參與|[服自]从|[服自]從|[植棉]被|的[确確士]|了解|[着著]急)$`)
	chineseTrailer = regexp.MustCompile(`^[的地得了着著过過们們吗嗎呢吧啊儿兒子个個]`)
	chineseEnding  = regexp.MustCompile(`([的了吗嗎呢吧啊]|[时時]候|[以之][后後前])$`)
	chineseLeader  = regexp.MustCompile(`[这這那第不没沒很最在把被从從跟和与與一二三四五六七八九十百千两兩]$`)
)

// abbreviation matches text that ends with a title or an initial, whose full stop ends nothing.
var abbreviation = regexp.MustCompile(`(^|[ .])(Mrs?|Ms|Dr|Prof|St|[A-Z])\. ?$`)

// closure rates the punctuation at the end of text: 1 after a sentence, less after a clause, else 0.
func closure(text string) float64 {
	r, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, ` "'”’»)）」』`))
	switch {
	case r == '.' && abbreviation.MatchString(text):
		return 0
	case unicode.Is(unicode.Sentence_Terminal, r), r == '…':
		return 1
	case unicode.Is(unicode.Terminal_Punctuation, r), r == '—':
		return 0.7
	}
	return 0
}

// breakCost rates a break between all[i] and the word after it, by the text alone.
func breakCost(all []spokenWord, i int) float64 {
	left, right := all[i].text, all[i+1].text
	switch closed := closure(left); {
	case closed == 1:
		return afterSentence
	case closed > 0:
		return afterClause
	case spacing.Tight(lastRune(left)) || spacing.Tight(firstRune(right)):
		return chineseBreakCost(all, i)
	case !strings.HasSuffix(left, " "): // after a hyphen, or inside a word that is wider than a line
		return insidePhrase
	}
	language, _, _ := strings.Cut(strings.ToLower(all[i].utterance.Language), "-")
	g, known := grammars[language]
	if !known && language == "" {
		g = grammars["en"]
	}
	before, after := bare(left), bare(right)
	name := unicode.IsUpper(firstRune(left)) && unicode.IsUpper(firstRune(right)) && !strings.HasPrefix(after+"'", "i'")
	opens := slices.Contains(g.conjunctions, before) || slices.Contains(g.prepositions, before) && !g.isParticle(all, i)
	inverted := i > 0 && slices.Contains(g.subjects, before) && slices.Contains(g.leaders, bare(all[i-1].text))
	switch {
	case opens, inverted && !slices.Contains(g.prepositions, after), slices.Contains(g.leaders, before):
		return insidePhrase
	case slices.Contains(g.trailers, after), g.isParticle(all, i+1):
		return insidePhrase
	case slices.Contains(g.conjunctions, after):
		return beforeConjunction
	case slices.Contains(g.prepositions, after):
		return beforePreposition
	case name, unicode.IsDigit(firstRune(left)):
		return insideName
	}
	return betweenWords
}

// isParticle reports whether all[i] ends a phrasal verb, as in "going on", and does not start a phrase.
func (g grammar) isParticle(all []spokenWord, i int) bool {
	if i == 0 || !slices.Contains(g.particles, bare(all[i].text)) {
		return false
	}
	if closure(all[i].text) > 0 || slices.Contains(g.verbs, bare(all[i-1].text)) {
		return true
	}
	return i+1 < len(all) && slices.Contains(g.prepositions, bare(all[i+1].text))
}

func chineseBreakCost(all []spokenWord, i int) float64 {
	before, after := all[i].text, all[i+1].text
	pair := before + after
	if i > 0 {
		before = all[i-1].text + before
	}
	if i+2 < len(all) {
		after += all[i+2].text
	}
	switch {
	case strings.HasSuffix(before, " ") && spacing.Between(before, after) == "":
		return afterClause // a space stands for a comma
	case chineseWord.MatchString(pair), chineseTrailer.MatchString(after), chineseLeader.MatchString(before):
		return insidePhrase
	case chineseConjunction.MatchString(after):
		return beforeConjunction
	case chinesePreposition.MatchString(after), chineseEnding.MatchString(before):
		return beforePreposition
	}
	return betweenCharacters
}

// bare returns a word as a grammar lists it.
func bare(text string) string {
	text = strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	return strings.ToLower(strings.ReplaceAll(text, "’", "'"))
}

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(text, " "))
	return r
}
