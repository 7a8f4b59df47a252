<?xml version="1.0"?>
<ruleset name="xhprof">
    <arg name="extensions" value="php,phpt"/>
    <arg name="warning-severity" value="0"/>
    <arg name="parallel" value="2"/>
    <exclude-pattern>/(target|dist|node_modules)/</exclude-pattern>
    <!-- What a failed test leaves behind -->
    <exclude-pattern>/php-tests/(?!support/)[a-z]+/[a-z_]+\.php$</exclude-pattern>
    <rule ref="PSR12">
        <!-- These are scripts, tests and a stub, which nothing autoloads. -->
        <exclude name="PSR1.Classes.ClassDeclaration"/>
        <exclude name="PSR1.Methods.CamelCapsMethodName"/>
    </rule>
    <rule ref="PSR12.Files.FileHeader">
        <exclude-pattern>*.phpt</exclude-pattern>
    </rule>
    <rule ref="Generic.Files.LineLength">
        <properties>
            <property name="lineLimit" value="120"/>
            <property name="absoluteLineLimit" value="0"/>
        </properties>
    </rule>
</ruleset>
