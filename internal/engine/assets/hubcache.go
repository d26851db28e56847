package assets

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"captions/internal/engine/model"
)

// This file reads what Hugging Face's own tools keep and are told. It writes nothing there.

var errHubOffline = errors.New("HF_HUB_OFFLINE is set, and the Hugging Face cache lacks a file of it")

func hubOffline() bool {
	return slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE")))
}

// hubHome is under ~/.cache on every system.
func hubHome() string {
	home, _ := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	return cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cache, "huggingface"))
}

// hubToken keeps a login's token from the pinned models, which are public and often come from a mirror.
func hubToken(id string) string {
	token := os.Getenv("HF_TOKEN")
	if _, public := pins[id]; token == "" && !public {
		login, _ := os.ReadFile(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(hubHome(), "token")))
		token = string(login)
	}
	return strings.TrimSpace(token)
}

// A hubCache is one repository's folder in the Hugging Face cache.
type hubCache string

func hubCacheOf(id string) hubCache {
	root := cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE"), filepath.Join(hubHome(), "hub"))
	return hubCache(filepath.Join(root, "models--"+strings.ReplaceAll(id, "/", "--")))
}

func (c hubCache) path(revision, file string) string {
	return filepath.Join(string(c), "snapshots", revision, file)
}

// hash returns a large file's SHA-256, which is the name of the blob that it links to, or else "".
func (c hubCache) hash(revision, file string) string {
	blob, _ := os.Readlink(c.path(revision, file)) // Windows may have a copy instead
	return sha256Hex.FindString(filepath.Base(blob))
}

// pin returns the revision that was fetched last, if its weights are there.
func (c hubCache) pin() (pin, bool) {
	ref, _ := os.ReadFile(filepath.Join(string(c), "refs", "main"))
	revision := strings.TrimSpace(string(ref))
	switch {
	case !commitID.MatchString(revision):
		return pin{}, false
	case exists(c.path(revision, weightsFile)):
		return pin{revision: revision, weights: c.hash(revision, weightsFile)}, true
	}
	return pin{revision: revision, weights: sharded}, exists(c.path(revision, model.ShardIndex))
}

// copy writes a file to target, and reports whether it was there and intact. With a hash, any revision's will do.
func (c hubCache) copy(revision, file, hash, target string) bool {
	if copyFile(c.path(revision, file), target, cmp.Or(hash, c.hash(revision, file))) {
		return true
	}
	others, _ := os.ReadDir(filepath.Join(string(c), "snapshots"))
	return hash != "" && slices.ContainsFunc(others, func(other os.DirEntry) bool {
		return other.Name() != revision && copyFile(c.path(other.Name(), file), target, hash)
	})
}

// copyFile leaves target alone unless all of source is right, since target may be the start of a download.
func copyFile(source, target, hash string) bool {
	from, err := os.Open(source)
	if err != nil {
		return false
	}
	defer from.Close()
	to, err := os.Create(target + ".copy")
	if err != nil {
		return false
	}
	defer os.Remove(to.Name())
	digest := sha256.New()
	_, err = io.Copy(io.MultiWriter(to, digest), from)
	intact := errors.Join(err, to.Sync(), to.Close()) == nil && (hash == "" || hash == hex.EncodeToString(digest.Sum(nil)))
	return intact && os.Rename(to.Name(), target) == nil
}
