package assets

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"captions/internal/engine/model"
)

const (
	commitHeader  = "X-Repo-Commit"
	weightsFile   = model.WeightsFile
	vocabFile     = "vocab.json"
	tokenizerFile = "tokenizer.json"

	multilingualVocab = "8f680bba319e01a653d2e8a5dbc17a9157179e0576e6ce74ce0c06356c6e24f9"
)

// A pin fixes a repository's revision, and the SHA-256 of each of its files.
type pin struct {
	revision, config, generation, weights, vocab string
	megabytes                                    int
}

// sharded stands in a pin for the SHA-256 of weights that come in several files.
const sharded = "sharded"

var pins = map[string]pin{
	"openai/whisper-tiny": {
		revision:   "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
		config:     "ffdccec4f3211f4c63310f2b7098f309fe70f3952cedc5e4d11e43f5b2379b98",
		generation: "a5d5325911f16e74001a72fa13d6e208eee51548f994646de1f4b4cc8b35b512",
		weights:    "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
		megabytes:  151,
		vocab:      multilingualVocab,
	},
	"openai/whisper-base": {
		revision:   "e37978b90ca9030d5170a5c07aadb050351a65bb",
		config:     "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1",
		generation: "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
		weights:    "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
		megabytes:  290,
		vocab:      multilingualVocab,
	},
	"openai/whisper-small": {
		revision:   "973afd24965f72e36ca33b3055d56a652f456b4d",
		config:     "e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4",
		generation: "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53",
		weights:    "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
		megabytes:  967,
		vocab:      multilingualVocab,
	},
}

var (
	repositoryID = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)
	commitID     = regexp.MustCompile(`^[0-9a-f]{40}$`)
	sha256Hex    = regexp.MustCompile(`[0-9a-f]{64}`)
)

// Megabytes returns the size of the download of tiny, base or small.
func Megabytes(name string) int { return pins["openai/whisper-"+name].megabytes }

// A Checkpoint is a model's folder.
type Checkpoint struct {
	Name     string // the repository's id, or the folder
	Dir      string
	Revision string // the commit; for a folder, a digest that changes with its files
}

// FullName gives tiny, base and small their repository's id, and leaves other names alone.
func FullName(name string) string {
	id := "openai/whisper-" + strings.ToLower(name)
	if _, pinned := pins[id]; pinned {
		return id
	}
	return name
}

// Models lists the repositories that the cache has files of.
func (s Store) Models() (ids []string) {
	entries, _ := os.ReadDir(filepath.Join(s.Dir, "models")) // a new cache has none
	for _, entry := range entries {
		ids = append(ids, strings.Replace(entry.Name(), "--", "/", 1))
	}
	return ids
}

// Checkpoint finds tiny, base, small, a folder or a Hugging Face repository.
func (s Store) Checkpoint(ctx context.Context, name string) (Checkpoint, error) {
	id := FullName(name)
	if id == name {
		if exists(name) {
			return folder(name)
		}
		if !repositoryID.MatchString(id) {
			return Checkpoint{}, fmt.Errorf("there is no model or folder %q; give --model tiny, base, small, "+
				"a Hugging Face id such as openai/whisper-medium, or a checkpoint's folder", name)
		}
	}
	c, err := s.repository(ctx, id)
	switch code := status(err); {
	case err == nil || Damaged(err):
		return c, err
	case errors.Is(err, errHubOffline):
		return c, fmt.Errorf("fetch model %s: %w; unset it, or give --model a folder", id, err)
	case code == http.StatusUnauthorized || code == http.StatusForbidden || code == http.StatusNotFound:
		return c, fmt.Errorf("fetch model %s: %w; check the name, that it has safetensors weights, "+
			"and HF_TOKEN if it is private", id, err)
	default:
		return c, fmt.Errorf("fetch model %s: %w; run `captions setup` when online to resume, "+
			"set HF_ENDPOINT to a mirror, or give --model a folder", id, err)
	}
}

func folder(name string) (Checkpoint, error) {
	dir, err := filepath.Abs(name)
	if err != nil {
		return Checkpoint{}, err
	}
	weights, err := model.WeightFiles(dir)
	if err != nil {
		return Checkpoint{}, err
	}
	digest := sha256.New()
	for _, file := range append([]string{"config.json", "generation_config.json"}, weights...) {
		info, err := os.Stat(filepath.Join(dir, file))
		if err != nil {
			return Checkpoint{}, fmt.Errorf("%s is not a folder with a %s; --model needs a Whisper checkpoint "+
				"as transformers saves it, with safetensors weights", name, file)
		}
		fmt.Fprintln(digest, dir, info.Size(), info.ModTime().UnixNano())
	}
	return Checkpoint{Name: name, Dir: dir, Revision: fmt.Sprintf("local-%.8x", digest.Sum(nil))}, nil
}

func hubFile(id, revision, file string) remote {
	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	return remote{
		name:  id[strings.Index(id, "/")+1:] + "/" + file,
		url:   strings.Join([]string{endpoint, id, "resolve", revision, file}, "/"),
		token: hubToken(id),
	}
}

func (s Store) repository(ctx context.Context, id string) (Checkpoint, error) {
	home := filepath.Join(s.Dir, "models", strings.ReplaceAll(id, "/", "--"))
	p, pinned := pins[id]
	if !pinned {
		var err error
		if p, err = s.pinOnce(ctx, id, filepath.Join(home, "pin")); err != nil {
			return Checkpoint{}, err
		}
	}
	c := Checkpoint{Name: id, Dir: filepath.Join(home, p.revision), Revision: p.revision}
	fetch := func(file, hash string) error { return s.fetch(ctx, c, file, hash) }

	err := fetch("config.json", p.config)
	if err == nil {
		err = fetch("generation_config.json", p.generation)
	}
	if err == nil && !exists(filepath.Join(c.Dir, tokenizerFile)) {
		err = s.vocabulary(ctx, c, p.vocab)
	}
	switch {
	case err != nil:
		return c, err
	case p.weights != sharded:
		return c, fetch(weightsFile, p.weights)
	}
	if err := fetch(model.ShardIndex, ""); err != nil {
		return c, err
	}
	return c, s.shards(ctx, c)
}

// fetch gets a file of a checkpoint, from the Hugging Face cache if it is there. hash may be unknown.
func (s Store) fetch(ctx context.Context, c Checkpoint, file, hash string) error {
	return s.ensure(ctx, filepath.Join(c.Dir, file), hash, func(partial string) (err error) {
		r := hubFile(c.Name, c.Revision, file)
		isWeights := filepath.Ext(file) == filepath.Ext(weightsFile)
		if hubCacheOf(c.Name).copy(c.Revision, file, hash, partial) {
			if isWeights {
				s.Say("Copied %s from the Hugging Face cache", r.name)
			}
			return nil
		}
		if hubOffline() {
			return errHubOffline
		}
		r.sha256 = hash
		if hash == "" && isWeights {
			if _, r.sha256, err = s.describe(ctx, r); err != nil {
				return err
			}
		}
		return s.download(ctx, r, partial)
	})
}

// vocabulary gets one of the two files that may hold a checkpoint's tokens.
func (s Store) vocabulary(ctx context.Context, c Checkpoint, hash string) error {
	cache := hubCacheOf(c.Name)
	haveVocab := exists(filepath.Join(c.Dir, vocabFile)) || exists(cache.path(c.Revision, vocabFile))
	if haveVocab || !exists(cache.path(c.Revision, tokenizerFile)) {
		if err := s.fetch(ctx, c, vocabFile, hash); status(err) != http.StatusNotFound {
			return err
		}
	}
	return s.fetch(ctx, c, tokenizerFile, "")
}

// shards fetches the files that a checkpoint's index lists.
func (s Store) shards(ctx context.Context, c Checkpoint) error {
	files, err := model.WeightFiles(c.Dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := s.fetch(ctx, c, file, ""); err != nil {
			return err
		}
	}
	return nil
}

// describe asks the hub for a file's revision and, if it is large, its SHA-256.
func (s Store) describe(ctx context.Context, r remote) (revision, hash string, err error) {
	if hubOffline() {
		return "", "", errHubOffline
	}
	var header http.Header
	err = s.retry(ctx, func() (bool, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, patience, errStalled)
		defer cancel()
		resp, err := r.request(ctx, http.MethodHead, 0)
		if err != nil {
			return false, err
		}
		header = resp.Header
		return true, resp.Body.Close()
	})
	if err != nil {
		return "", "", err
	}
	revision = header.Get(commitHeader)
	if !commitID.MatchString(revision) {
		return "", "", errors.New("the server did not name a revision, as a model hub does")
	}
	// A large file's ETag is its SHA-256.
	return revision, sha256Hex.FindString(cmp.Or(header.Get("X-Linked-Etag"), header.Get("Etag"))), nil
}

// currentPin pins a repository as the Hugging Face cache has it, or else as the hub does.
func (s Store) currentPin(ctx context.Context, id string) (p pin, err error) {
	if cached, found := hubCacheOf(id).pin(); found {
		return cached, nil
	}
	p.revision, p.weights, err = s.describe(ctx, hubFile(id, "main", weightsFile))
	if status(err) == http.StatusNotFound {
		p.revision, _, err = s.describe(ctx, hubFile(id, "main", model.ShardIndex))
		p.weights = sharded
	}
	return p, err
}

// pinOnce pins a repository as it is on first use, and keeps that pin at path.
func (s Store) pinOnce(ctx context.Context, id, path string) (pin, error) {
	err := s.Ensure(ctx, path, func(partial string) error {
		p, err := s.currentPin(ctx, id)
		if err != nil {
			return err
		}
		return os.WriteFile(partial, []byte(p.revision+" "+p.weights), 0o644)
	})
	if err != nil {
		return pin{}, err
	}
	saved, err := os.ReadFile(path)
	revision, hash, _ := strings.Cut(string(saved), " ")
	return pin{revision: revision, weights: hash}, err
}
