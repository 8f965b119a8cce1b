# shellcheck shell=bash
# job: A Debian package build
# template: code
# advice: `--allow-write ..`, where `dpkg-buildpackage` puts the package
# needs: --allow-write ..
# directory: greet
# tools: dh fakeroot
# volatile: \.(buildinfo|changes)( |$)

prepare() {
  mkdir greet && cd greet
  put greet.c 'int main(void) { return 0; }'
  put Makefile 'greet:'
  put debian/install 'greet usr/bin'
  put debian/rules '#!/usr/bin/make -f' '%:' $'\tdh $@'
  chmod +x debian/rules
  put debian/control 'Source: greet' 'Maintainer: Test <test@example.test>' \
    'Build-Depends: debhelper-compat (= 13)' '' 'Package: greet' 'Architecture: any' 'Description: Greets'
  put debian/changelog 'greet (1.0) unstable; urgency=low' '' '  * First.' '' \
    ' -- Test <test@example.test>  Wed, 01 Jan 2020 00:00:00 +0000'
}

job() {
  dpkg-buildpackage -b -us -uc >/dev/null
  dpkg-deb --contents ../greet_1.0_*.deb
}
